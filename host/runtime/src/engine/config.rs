//! How wasmtime is set up.

use wasmtime::{Config, Engine, PoolingAllocationConfig};

const MIB: usize = 1 << 20;
/// Components made from Python or JavaScript are several core modules each.
const CORE_INSTANCES_PER_CALL: u32 = 64;
const MEMORIES_PER_CALL: u32 = 2;
const TABLES_PER_CALL: u32 = 8;
pub(super) const TABLE_ELEMENTS: usize = 100_000;

/// An engine for `calls` calls at once.
pub(super) fn engine(calls: u32) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    // Imports run on the guest's stack, and compiling a regex recurses.
    config.epoch_interruption(true).async_stack_size(4 * MIB);
    Engine::new(config.clone().allocation_strategy(pool(calls))).or_else(|error| {
        // The pool reserves gigabytes of address space a call, which `ulimit -v` may forbid.
        tracing::debug!("running without an instance pool: {error:#}");
        let reserve = 64 * MIB as u64;
        config.memory_reservation(reserve).memory_reservation_for_growth(reserve);
        Engine::new(config.memory_guard_size(64 << 10))
    })
}

fn pool(calls: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(calls)
        .total_stacks(calls)
        .total_core_instances(calls * CORE_INSTANCES_PER_CALL)
        .max_core_instances_per_component(CORE_INSTANCES_PER_CALL)
        .total_memories(calls * MEMORIES_PER_CALL)
        .max_memories_per_component(MEMORIES_PER_CALL)
        .total_tables(calls * TABLES_PER_CALL)
        .max_tables_per_component(TABLES_PER_CALL)
        .table_elements(TABLE_ELEMENTS)
        // Clearing a small memory in place costs less than faulting its pages in again.
        .linear_memory_keep_resident(MIB)
        .table_keep_resident(64 << 10)
        .pagemap_scan(wasmtime::Enabled::Auto);
    pool
}
