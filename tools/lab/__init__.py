"""A real Kubernetes control plane on loopback, and the faults that the recorders inject into it."""
