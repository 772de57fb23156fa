//! The Mandelbrot set, with another crate's complex numbers.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex;
use ruddle_device::{Disjoint2D, Float, kernel};

/// The part of the plane that an image shows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Window {
    /// The real and imaginary parts at the top left.
    pub corner: [f32; 2],
    /// The side of a pixel.
    pub pixel: f32,
    /// The steps after which a point counts as inside.
    pub patience: u32,
}

impl Window {
    /// The red, green and blue of a pixel. The host can call this too.
    pub fn colour(&self, (row, column): (usize, usize)) -> [u8; 3] {
        let [left, top] = self.corner;
        let c = Complex::new(left + column as f32 * self.pixel, top - row as f32 * self.pixel);
        let orbit = core::iter::successors(Some(c), |z| Some(z * z + c));
        let escape = orbit.take(self.patience as usize).position(|z| z.norm_sqr() > 4.0);
        let heat = escape.map_or(0.0, |steps| Float::sqrt(steps as f32 / self.patience as f32));
        [heat * heat, heat, Float::sqrt(heat)].map(|light| (255.0 * light) as u8)
    }
}

/// Colours each pixel.
#[kernel]
pub fn draw(window: Window, mut image: Disjoint2D<[u8; 3]>) {
    for (place, pixel) in image.grid_stride() {
        *pixel = window.colour(place);
    }
}
