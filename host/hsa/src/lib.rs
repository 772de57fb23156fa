//! `libhsa-runtime64.so.1`, with the emulator in place of a GPU.
//!
//! AMD's libamdhip64 reaches hardware through that library alone. With this one preloaded, the real
//! HIP runtime loads code, lays out arguments and builds graphs on any machine. It exports what HIP
//! 6.0 to 7.2 imports; the numbers and layouts are those of ROCr's headers.
//!
//! Each module uses only those in the rows above its own.
//!
//! | Modules | Know |
//! |---|---|
//! | `abi`, `status`, `notifier`, `counts` | ROCr's numbers, how to sleep until a change, and the file of counts |
//! | `boundary`, `machine`, `exit` | C's pointers, the emulated machine, and what is unfinished when the program ends |
//! | `agent` | The CPU and the devices |
//! | `pool`, `signal`, `loader`, `event` | What an agent has: memory pools, signals, executables and faults |
//! | `mapping`, `handler`, `copy` | Virtual memory, callbacks on signals, and the copy engines |
//! | `managed` | Managed memory |
//! | `memory`, `reservation`, `packet` | The calls that serve every kind of memory, and running one AQL packet |
//! | `queue`, `system`, `unsupported` | Queues of packets, starting the runtime, and what it lacks |

mod abi;
mod agent;
mod boundary;
mod copy;
mod counts;
mod event;
mod exit;
mod handler;
mod loader;
mod machine;
mod managed;
mod mapping;
mod memory;
mod notifier;
mod packet;
mod pool;
mod queue;
mod reservation;
mod signal;
mod status;
mod system;
mod unsupported;
