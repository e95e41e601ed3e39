//! Draws the same scene as the canvas does.

use std::fmt::Write;

use super::markup::{colour, escaped};
use crate::view::scene::{Align, Font, Ink, Rect, Scene, Shape, Texture};

struct Drawing<'a> {
    svg: String,
    is_dark: bool,
    /// A prefix that keeps element ids apart from those of other drawings in the same page.
    id: &'a str,
    clips: usize,
    /// A fill, and the outlines with that fill that are not written yet. One path for all keeps the file
    /// small.
    pending: (String, String),
}

pub(super) fn draw(scene: &Scene, is_dark: bool, id: &str) -> String {
    let (width, height, hatch) = (scene.width, scene.height, colour("hatch", is_dark));
    let svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" role=\"img\" \
        font-family=\"Inter,system-ui,'Segoe UI',Roboto,sans-serif\"><title>{}</title>\
        <pattern id=\"{id}hatch\" width=\"4\" height=\"4\" patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\"><path d=\"M0 0V4\" stroke=\"{hatch}\" stroke-width=\"2\"/></pattern>\
        <rect width=\"100%\" height=\"100%\" fill=\"{}\"/><g>",
        escaped(&crate::base::wording::shortened(&scene.description, 400)),
        colour("background", is_dark)
    );
    let mut drawing = Drawing { svg, is_dark, id, clips: 0, pending: Default::default() };
    scene.shapes.iter().for_each(|shape| drawing.add(shape));
    drawing.write(format_args!("</g></svg>\n"));
    drawing.svg
}

impl Drawing<'_> {
    fn add(&mut self, shape: &Shape) {
        let paint = |ink: Ink| colour(ink.name(), self.is_dark);
        match *shape {
            Shape::Clip(area) => {
                self.clips += 1;
                let id = format!("{}clip{}", self.id, self.clips);
                self.write(format_args!(
                    "</g><clipPath id=\"{id}\"><path d=\"{}\"/></clipPath><g clip-path=\"url(#{id})\">",
                    outline(area)
                ));
            }
            Shape::Box(area, ink, Texture::Outline) => self.write(format_args!(
                "<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"2\"/>",
                outline(area),
                colour(ink.name(), self.is_dark)
            )),
            Shape::Box(Rect { x, y, width, height }, ink, Texture::Rounded) => {
                self.write(format_args!("<rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" rx=\"4\" fill=\"{}\"/>", colour(ink.name(), self.is_dark)));
            }
            Shape::Box(area, ink, texture) => {
                let over = match texture {
                    Texture::Pale => Some(paint(Ink::Veil)),
                    Texture::Hatched => Some(format!("url(#{}hatch)", self.id)),
                    _ => None,
                };
                [paint(ink)].into_iter().chain(over).for_each(|fill| self.fill(fill, &outline(area)));
            }
            Shape::Triangle(area, ink) => self.fill(paint(ink), &polygon(area, &Shape::TRIANGLE)),
            Shape::Diamond(area, ink) => self.fill(paint(ink), &polygon(area, &Shape::DIAMOND)),
            Shape::TornEdge(area) => {
                self.fill(colour("background", self.is_dark), &polygon(area, &Shape::TEETH))
            }
            Shape::Text { area, ref text, ink, font, align } => {
                self.text(area, text, paint(ink), font, align)
            }
        }
    }

    fn text(&mut self, area: Rect, text: &str, fill: String, font: Font, align: Align) {
        let (weight, size) = font.weight_and_size();
        // There is no font to measure with, so widths are estimated for a wide one.
        let width_of = |letter: char| {
            size * if "iljtfr.,:/|' ".contains(letter) { 0.36 } else { 0.62 }
                * if weight > 400 { 1.08 } else { 1.0 }
        };
        let mut room = area.width + 4.0;
        let mut fitting = String::from_iter(text.chars().take_while(|&letter| {
            room -= width_of(letter);
            room >= 0.0
        }));
        if fitting.len() < text.len() && fitting.pop().is_some() {
            fitting.push('…');
        }
        let (x, anchor) = match align {
            Align::Left => (area.x, "start"),
            Align::Centre => (area.x + area.width / 2.0, "middle"),
            Align::Right => (area.right(), "end"),
        };
        let y = area.middle() + 0.36 * size;
        self.write(format_args!("<text x=\"{x:.0}\" y=\"{y:.0}\" font-size=\"{size}\" font-weight=\"{weight}\" text-anchor=\"{anchor}\" fill=\"{fill}\">{}</text>", escaped(&fitting)));
    }

    fn fill(&mut self, fill: String, path: &str) {
        if fill != self.pending.0 {
            self.write(format_args!(""));
            self.pending.0 = fill;
        }
        self.pending.1.push_str(path);
    }

    /// Writes what is pending, and then `markup`. Writing to a string cannot fail.
    fn write(&mut self, markup: std::fmt::Arguments<'_>) {
        if !self.pending.1.is_empty() {
            let _ = write!(
                self.svg,
                "<path fill=\"{}\" d=\"{}\"/>",
                self.pending.0,
                std::mem::take(&mut self.pending.1)
            );
        }
        let _ = self.svg.write_fmt(markup);
    }
}

/// The SVG path of a rectangle, with its edges on whole pixels.
fn outline(area: Rect) -> String {
    let [x, y, right, bottom] = [area.x, area.y, area.right(), area.bottom()].map(|at| at.round() as i32);
    format!("M{x} {y}h{}v{}H{x}z", (right - x).max(1), (bottom - y).max(1))
}

fn polygon(area: Rect, points: &[(f32, f32)]) -> String {
    let points = points.iter().map(|(across, down)| {
        format!("{:.1} {:.1}", area.x + across * area.width, area.y + down * area.height)
    });
    format!("M{}z", Vec::from_iter(points).join(" "))
}
