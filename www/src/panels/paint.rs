//! The image as the model sees it, with a brush for painting over parts of it.

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html;
use leptos::prelude::*;
use rushlight::plot::{Colour, Raster};
use wasm_bindgen::JsValue;

use crate::browser::{context, png_base64, put_raster};

/// A place on the image, in shares of its width and height.
type Place = (f64, f64);

/// `image` is `None` while it is on its way. `on_paint` gets the painted image as a PNG file in
/// base64, and whether this is the start of a stroke.
#[component]
pub fn Paint(
    image: Memo<Option<Raster>>,
    usable: Signal<bool>,
    on_paint: Callback<(String, bool)>,
) -> impl IntoView {
    let canvas = NodeRef::<html::Canvas>::new();
    let (size, chosen) = (RwSignal::new(0.18), RwSignal::new(None::<String>));
    let average = RwSignal::new(Colour::hex(0x808080).to_string());
    let colour = move || chosen.get().unwrap_or_else(|| average.get());
    let brush = RwSignal::new(None::<Place>);
    // Where the stroke has reached, while one is being made.
    let stroke = StoredValue::new(None::<Place>);
    Effect::new(move |_| {
        let (canvas, image) = (canvas.get()?, image.get()?);
        if stroke.read_value().is_none() {
            average.set(mean_colour(&image).to_string());
        }
        put_raster(&canvas, &image).ok()
    });

    let dab = move |to: Place| -> Result<(), JsValue> {
        let Some(canvas) = canvas.get_untracked() else { return Ok(()) };
        let (width, height) = (f64::from(canvas.width()), f64::from(canvas.height()));
        let from = stroke.write_value().replace(to);
        let start = from.unwrap_or(to);
        let pen = context(&canvas)?;
        pen.set_stroke_style_str(&untrack(colour));
        pen.set_line_width(size.get_untracked() * width);
        pen.set_line_cap("round");
        pen.begin_path();
        // A line of no length is not drawn.
        pen.move_to(start.0 * width - 0.01, start.1 * height);
        pen.line_to(to.0 * width, to.1 * height);
        pen.stroke();
        on_paint.run((png_base64(&canvas)?, from.is_none()));
        Ok(())
    };
    let place = move |event: &PointerEvent| {
        let canvas = event_target::<web_sys::Element>(event);
        let share = |offset: i32, length: i32| f64::from(offset) / f64::from(length);
        (
            share(event.offset_x(), canvas.client_width()),
            share(event.offset_y(), canvas.client_height()),
        )
    };
    let press = move |event: PointerEvent| {
        if event.button() == 0 && usable.get_untracked() {
            _ = event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id());
            _ = dab(place(&event));
        }
    };
    let drag = move |event: PointerEvent| {
        brush.set(Some(place(&event)));
        if stroke.get_value().is_some() {
            _ = dab(place(&event));
        }
    };
    let lift = move |_| _ = stroke.try_set_value(None);
    let key = move |event: KeyboardEvent| {
        let (x, y) = brush.get_untracked().unwrap_or((0.5, 0.5));
        let (right, down) = match event.key().as_str() {
            "ArrowLeft" => (-0.05, 0.0),
            "ArrowRight" => (0.05, 0.0),
            "ArrowUp" => (0.0, -0.05),
            "ArrowDown" => (0.0, 0.05),
            " " | "Enter" if usable.get_untracked() => {
                _ = dab((x, y));
                stroke.set_value(None);
                (0.0, 0.0)
            }
            _ => return,
        };
        event.prevent_default();
        brush.set(Some((f64::clamp(x + right, 0.0, 1.0), f64::clamp(y + down, 0.0, 1.0))));
    };
    let share = |share: f64| format!("{}%", share * 100.0);
    let ring = move || {
        brush.get().map(|(x, y)| {
            view! { <div class="brush" style:left=share(x) style:top=share(y) style:width=share(size.get()) /> }
        })
    };
    view! {
        <div class="easel" class:stale=move || !usable.get()>
            <canvas
                node_ref=canvas
                width="64"
                height="64"
                tabindex="0"
                role="application"
                aria-label="The image. Arrow keys move the brush, and Space paints."
                on:pointerdown=press
                on:pointermove=drag
                on:lostpointercapture=lift
                on:pointerleave=move |_| _ = brush.try_set(None)
                on:blur=move |_| _ = brush.try_set(None)
                on:keydown=key
            />
            {ring}
        </div>
        <p class="hint">"Paint over a region, and watch the score move."</p>
        <div class="palette">
            <label class="inline">
                <span>"Brush"</span>
                <input
                    type="range"
                    min="0.04"
                    max="0.4"
                    step="0.02"
                    prop:value=move || size.get()
                    on:input=move |event| size.set(event_target_value(&event).parse().unwrap_or(0.2))
                />
            </label>
            <label class="inline">
                <span>"Colour"</span>
                <input
                    type="color"
                    prop:value=colour
                    on:input=move |event| chosen.set(Some(event_target_value(&event)))
                />
            </label>
        </div>
    }
    .into_any()
}

fn mean_colour(image: &Raster) -> Colour {
    Colour(std::array::from_fn(|channel| {
        let values = image.rgba.iter().skip(channel).step_by(4);
        (values.map(|&value| usize::from(value)).sum::<usize>() / (image.width * image.height))
            as u8
    }))
}
