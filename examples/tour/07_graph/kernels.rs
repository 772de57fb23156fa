//! Graph capture and replay: the two halves of a step of a simulation.

use bytemuck::{Pod, Zeroable};
use ruddle_device::{Disjoint, global, kernel};

/// A mass on a spring.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Spring {
    /// Its force for each unit of stretch.
    pub stiffness: f32,
    /// Where it has none.
    pub rest: f32,
}

/// The length of a step. A graph keeps the arguments that it captured, so what is to change between
/// replays lives in a buffer or a global.
#[global]
pub static STEP: f32 = 0.01;

/// Changes each speed by the spring's pull.
#[kernel]
pub fn kick(spring: Spring, places: &[f32], mut speeds: Disjoint<f32>) {
    for (i, speed) in speeds.grid_stride() {
        *speed += spring.stiffness * (spring.rest - places[i]) * *STEP;
    }
}

/// Moves each place by its speed.
#[kernel]
pub fn drift(speeds: &[f32], mut places: Disjoint<f32>) {
    for (i, place) in places.grid_stride() {
        *place += speeds[i] * *STEP;
    }
}
