//! A picture to draw rectangles, text and images on.

use std::convert::Infallible;

use embedded_graphics::{
    mono_font::{MonoFont, MonoTextStyle},
    pixelcolor::Rgb888,
    prelude::*,
    primitives::{PrimitiveStyle, Rectangle},
    text::{Baseline, Text},
};
use psxmill_sdk::{Colors, Image, Result, Rgba, limits, text::one_line};

pub struct Canvas {
    size: Size,
    pixels: Vec<Rgba>,
}

impl Canvas {
    pub fn new(size: Size, background: Rgb888) -> Result<Self> {
        Ok(Self { size, pixels: vec![opaque(background); limits::image(size.width, size.height)?] })
    }

    pub fn into_image(self) -> Image {
        Image::direct(self.size.into(), Colors::Rgba(self.pixels))
    }

    pub fn fill(&mut self, area: Rectangle, color: Rgb888) {
        let area = area.intersection(&self.bounding_box());
        for y in area.rows() {
            let start = (y as u32 * self.size.width + area.top_left.x as u32) as usize;
            self.pixels[start..][..area.size.width as usize].fill(opaque(color));
        }
    }

    pub fn outline(&mut self, area: Rectangle, color: Rgb888) {
        let Ok(()) = area.into_styled(PrimitiveStyle::with_stroke(color, 1)).draw(self);
    }

    /// One line of text, cut short if it is wider than `room`.
    pub fn text(&mut self, text: &str, at: Point, room: u32, font: &MonoFont, color: Rgb888) {
        let (mut text, most) = (one_line(text), (room / font.character_size.width) as usize);
        if text.chars().count() > most {
            text = text.chars().take(most.saturating_sub(2)).chain("..".chars()).collect();
        }
        let style = MonoTextStyle::new(font, color);
        let Ok(_) = Text::with_baseline(&text, at, style, Baseline::Top).draw(self);
    }

    /// Stretches or squeezes rows of `width` colours over `area`. What is clear shows as a chequer.
    pub fn picture(&mut self, area: Rectangle, colors: &[Rgba], width: u32) {
        let height = (colors.len() as u32).checked_div(width).unwrap_or(0);
        if height == 0 {
            return;
        }
        let span = |at: i32, of: u32, source: u32| {
            let edge = |at: u64| (at * u64::from(source) / u64::from(of)) as usize;
            edge(at as u64)..edge(at as u64 + 1).max(edge(at as u64) + 1)
        };
        let pixels = area.intersection(&self.bounding_box()).points().map(|point| {
            let Point { x, y } = point - area.top_left;
            let clear = [if (x / 4 + y / 4) % 2 == 0 { 56 } else { 72 }; 4];
            let (mut sum, mut count) = ([0u64; 3], 0);
            for row in span(y, area.size.height, height) {
                for color in &colors[row * width as usize..][span(x, area.size.width, width)] {
                    let color = if color[3] == 0 { &clear } else { color };
                    (sum, count) = ([0, 1, 2].map(|i| sum[i] + u64::from(color[i])), count + 1);
                }
            }
            let [r, g, b] = sum.map(|sum| (sum / count) as u8);
            Pixel(point, Rgb888::new(r, g, b))
        });
        let Ok(()) = self.draw_iter(pixels);
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        all: I,
    ) -> Result<(), Infallible> {
        let Size { width, height } = self.size;
        for Pixel(Point { x, y }, color) in all {
            if (x as u32) < width && (y as u32) < height {
                self.pixels[(y as u32 * width + x as u32) as usize] = opaque(color);
            }
        }
        Ok(())
    }
}

fn opaque(color: Rgb888) -> Rgba {
    [color.r(), color.g(), color.b(), 255]
}
