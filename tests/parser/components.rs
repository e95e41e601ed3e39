use crate::harness::read;

#[test]
fn file_and_message_decide_together() {
    let cases = [
        ("controller.go:9] quota admission added evaluator for: pods", "admission"),
        ("controller.go:9] Starting OpenAPI V3 controller", "api-registration"),
        ("controller.go:9] Shutting down kubernetes service endpoint reconciler", "networking"),
        ("controller.go:9] Starting legacy_token_tracking_controller", "controllers"),
        ("genericapiserver.go:9] Skipping API batch/v9 because it has no resources.", "api-registration"),
        ("genericapiserver.go:9] [graceful-termination] apiserver is exiting", "start-up"),
        ("shared_informer.go:9] Waiting for caches to sync for quota", "controllers"),
        ("server/tlsconfig.go:9] anything", "certificates"),
        ("trace.go:9] Trace[1]: \"cacher list\"", "storage"),
        ("trace.go:9] Trace[1]: \"Patch\"", "requests"),
        ("demo.go:9] hello", "other"),
    ];
    for (text, component) in cases {
        assert_eq!(
            read(format!("I0304 09:15:02.000417       1 {text}")).column("component"),
            [component],
            "{text}"
        );
    }
}
