//! No kernel is written here. One line compiles a library's, for a type and an operation of this crate's own.

use ruddle_device::{Pod, Zeroable, instance, operation};

/// A point of a vibrating string.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    /// How far it is from rest.
    pub height: f32,
    /// How fast it is moving.
    pub speed: f32,
}

operation! {
    /// One step of the wave equation.
    pub Vibrate { tension: f32 } = |left: Point, own: Point, right: Point| -> Point {
        let speed = own.speed + tension * (left.height + right.height - 2.0 * own.height);
        Point { height: own.height + speed, speed }
    };
}

instance!(stencil::Evolve<Point, 1, Vibrate>);
