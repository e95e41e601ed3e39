//! Runs a wasm filter in WAMR, calling it as Fluent Bit does.
//! Loading fails for a module with imports or with SIMD.
#![expect(unsafe_code, reason = "WAMR has a C interface")]

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, Once};

use wamrx_sys::*;

/// `make filter` builds it.
pub const MODULE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/filter/klogscope_filter.wasm");
/// What the shipped configurations set.
pub const STACK: u32 = 1 << 20;

/// The runtime is global, and its set-up is not made for threads.
static RUNTIME: Mutex<()> = Mutex::new(());

pub struct Host {
    /// WAMR keeps pointers into it.
    _code: Vec<u8>,
    module: wasm_module_t,
    instance: wasm_module_inst_t,
    environment: wasm_exec_env_t,
}

fn lock() -> MutexGuard<'static, ()> {
    RUNTIME.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

impl Host {
    pub fn load(path: impl AsRef<Path>, stack: u32) -> Self {
        static START: Once = Once::new();
        let mut code = std::fs::read(path).expect("the module is built by make");
        let mut error = [0 as c_char; 256];
        let _guard = lock();
        // SAFETY: each pointer is checked before it is used, and `code` outlives the module.
        unsafe {
            START.call_once(|| assert!(wasm_runtime_init()));
            assert!(wasm_runtime_init_thread_env());
            let module = wasm_runtime_load(code.as_mut_ptr(), code.len() as u32, error.as_mut_ptr(), 256);
            assert!(!module.is_null(), "{:?}", CStr::from_ptr(error.as_ptr()));
            assert_eq!(wasm_runtime_get_import_count(module), 0, "the module has imports");
            let instance = wasm_runtime_instantiate(module, stack, 8192, error.as_mut_ptr(), 256);
            assert!(!instance.is_null(), "{:?}", CStr::from_ptr(error.as_ptr()));
            let environment = wasm_runtime_create_exec_env(instance, stack);
            assert!(!environment.is_null());
            Self { _code: code, module, instance, environment }
        }
    }

    /// The result, or `None` when the record is dropped. A trap panics.
    pub fn call(&mut self, export: &CStr, seconds: u32, record: &[u8]) -> Option<Vec<u8>> {
        let (tag, body) = (self.copy_in(b"apiserver"), self.copy_in(record));
        let result = self.call_at(export, [tag, 9, seconds, 0, body, record.len() as u32]);
        // SAFETY: both came from `copy_in`.
        [tag, body]
            .into_iter()
            .for_each(|address| unsafe { wasm_runtime_module_free(self.instance, address.into()) });
        result
    }

    pub fn call_at(&mut self, export: &CStr, mut arguments: [u32; 6]) -> Option<Vec<u8>> {
        // SAFETY: the instance is alive, and WAMR confirms that the result is a string in its memory.
        unsafe {
            let function = wasm_runtime_lookup_function(self.instance, export.as_ptr());
            assert!(!function.is_null(), "{export:?} is not exported");
            let returned = wasm_runtime_call_wasm(self.environment, function, 6, arguments.as_mut_ptr());
            assert!(returned, "trap: {:?}", CStr::from_ptr(wasm_runtime_get_exception(self.instance)));
            let address = u64::from(arguments[0]);
            (address != 0).then(|| {
                assert!(wasm_runtime_validate_app_str_addr(self.instance, address));
                CStr::from_ptr(wasm_runtime_addr_app_to_native(self.instance, address).cast())
                    .to_bytes()
                    .to_vec()
            })
        }
    }

    /// With a zero byte after it, as Fluent Bit does.
    fn copy_in(&mut self, bytes: &[u8]) -> u32 {
        let mut native = null_mut();
        // SAFETY: WAMR returns a block of the size asked for, or 0.
        unsafe {
            let address = wasm_runtime_module_malloc(self.instance, bytes.len() as u64 + 1, &mut native);
            assert_ne!(address, 0, "no room for {} bytes", bytes.len());
            native.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
            native.cast::<u8>().add(bytes.len()).write(0);
            address as u32
        }
    }

    pub fn memory_bytes(&self) -> u64 {
        // SAFETY: the instance is alive and has a memory.
        unsafe {
            let memory = wasm_runtime_get_default_memory(self.instance);
            wasm_memory_get_cur_page_count(memory) * wasm_memory_get_bytes_per_page(memory)
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _guard = lock();
        // SAFETY: they are released once, in the reverse order of their creation.
        unsafe {
            wasm_runtime_destroy_exec_env(self.environment);
            wasm_runtime_deinstantiate(self.instance);
            wasm_runtime_unload(self.module);
        }
    }
}
