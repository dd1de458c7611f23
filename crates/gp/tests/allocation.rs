//! A tick in the steady state allocates nothing.

// A global allocator cannot be written without `unsafe`.
#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use peakflock_gp::{Filter, Grid, Mapper, Model, Reading, Vec2, argmax};

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes straight to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn later_ticks_allocate_nothing() {
    let bounds = [0.0, 0.0, 100.0, 100.0].into();
    let model = Model { decay: 0.99, process_variance: 0.01, residual_variance: 0.01, ..Model::over(bounds) };
    let (mut filter, mut mapper) = (Filter::new(&model), Mapper::new(&model.basis, &Grid::about(bounds, 51)));
    let mut allocations_in = |tick: usize| {
        let reading = |agent: usize| Reading {
            position: Vec2::new((11 * agent) as f64, (7 * tick % 100) as f64),
            value: agent as f64,
            noise_variance: 0.01,
        };
        let (readings, before) = (std::array::from_fn::<_, 9, _>(reading), ALLOCATIONS.get());
        filter.advance(1);
        filter.update(&readings[tick % 10..]);
        argmax(&mapper.draw(&filter).variance);
        ALLOCATIONS.get() - before
    };
    assert!(allocations_in(0) > 0);
    assert_eq!((1..50).map(allocations_in).sum::<u64>(), 0);
}
