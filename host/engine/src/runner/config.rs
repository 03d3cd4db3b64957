//! How wasmtime is set up.

use wasmtime::{Config, Engine, PoolingAllocationConfig};

use crate::memory_cap::TABLE_ELEMENTS;

const MIB: usize = 1 << 20;
/// Components made from Python or JavaScript are several core modules each.
const CORE_INSTANCES_PER_CALL: u32 = 64;
const MEMORIES_PER_CALL: u32 = 2;
const TABLES_PER_CALL: u32 = 8;

/// How guests' memories lie in the address space. Code compiled for one does not run in the other.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Gigabytes are reserved for each call, which makes instances cheap and bounds checks free.
    Pooled,
    /// For where that is not allowed, as under `ulimit -v`.
    Compact,
}

impl Layout {
    pub(super) fn of(engine: &Engine) -> Self {
        if engine.pooling_allocator_metrics().is_some() { Self::Pooled } else { Self::Compact }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Pooled => "pooled",
            Self::Compact => "compact",
        }
    }
}

/// An engine for `calls` calls at once, and so many instances of core modules besides theirs.
pub(super) fn engine(calls: u32, idle_modules: u32) -> wasmtime::Result<Engine> {
    engine_with(Layout::Pooled, calls, idle_modules).or_else(|error| {
        tracing::debug!("running without an instance pool: {error:#}");
        engine_with(Layout::Compact, calls, idle_modules)
    })
}

pub(super) fn engine_with(
    layout: Layout,
    calls: u32,
    idle_modules: u32,
) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    // What changes the compiled code must be set in the library's build.rs too.
    // Imports run on the guest's stack, and compiling a regex recurses.
    config.epoch_interruption(true).async_stack_size(4 * MIB);
    Engine::new(match layout {
        Layout::Pooled => config.allocation_strategy(pool(calls, calls + idle_modules)),
        Layout::Compact => config
            .memory_reservation(64 * MIB as u64)
            .memory_reservation_for_growth(64 * MIB as u64)
            .memory_guard_size(64 << 10),
    })
}

fn pool(calls: u32, modules: u32) -> PoolingAllocationConfig {
    // A core module may bring one shared library, which uses its memory and its table.
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(calls)
        .total_stacks(calls)
        .total_core_instances(calls * CORE_INSTANCES_PER_CALL + 2 * modules)
        .max_core_instances_per_component(CORE_INSTANCES_PER_CALL)
        .total_memories(calls * MEMORIES_PER_CALL + modules)
        .max_memories_per_component(MEMORIES_PER_CALL)
        .total_tables(calls * TABLES_PER_CALL + modules)
        .max_tables_per_component(TABLES_PER_CALL)
        .table_elements(TABLE_ELEMENTS)
        // Clearing a small memory in place costs less than faulting its pages in again.
        .linear_memory_keep_resident(MIB)
        .table_keep_resident(64 << 10)
        .pagemap_scan(wasmtime::Enabled::Auto);
    pool
}
