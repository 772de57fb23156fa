//! Draws the Mandelbrot set into the PNG file that its argument names, or `mandelbrot.png`.

use std::error::Error;
use std::fs::File;
use std::path::PathBuf;

use ruddle::{Device, Launch};
use tour::mandelbrot::{Window, draw};

const WIDTH: usize = 600;
const HEIGHT: usize = 480;
const WINDOW: Window = Window { corner: [-2.2, 1.2], pixel: 0.005, patience: 100 };

fn main() -> Result<(), Box<dyn Error>> {
    let stream = Device::open_default()?.stream()?;
    let mut image = stream.zeros(WIDTH * HEIGHT)?;
    draw(&stream, Launch::over_2d(HEIGHT, WIDTH), WINDOW, image.rows_of(WIDTH)?)?;

    // Both sides round every operation alike, so even the chaotic edge agrees.
    let image = stream.download(&image)?;
    for (i, &pixel) in image.iter().enumerate() {
        assert_eq!(pixel, WINDOW.colour((i / WIDTH, i % WIDTH)), "pixel {i}");
    }

    let path = std::env::args_os().nth(1).map_or("mandelbrot.png".into(), PathBuf::from);
    let file = File::create(&path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    let mut encoder = png::Encoder::new(file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.as_flattened())?;
    writer.finish()?;
    println!("drew {} on {}", path.display(), stream.device());
    Ok(())
}
