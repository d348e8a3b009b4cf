//! A chart on a canvas: sharp at any pixel ratio, with read-outs for the pointer and the keyboard.

use std::sync::Arc;

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html;
use leptos::prelude::*;
use plotters_canvas::CanvasBackend;
use rushlight::plot::{Chart, Figure, Look, Picture, Spot};
use rushlight::schema::Record;
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::*;
use web_sys::{HtmlCanvasElement, ResizeObserver};

use super::controls::move_cursor;
use crate::browser::{context, new_canvas, put_raster};
use crate::screen::Screen;

/// Sizes `canvas` for `ratio` device pixels to a CSS pixel, and draws the figure on it.
pub fn paint(canvas: &HtmlCanvasElement, figure: &Figure, ratio: f64) -> Result<(), JsValue> {
    let pixels = |length: f64| (length * ratio).round();
    canvas.set_width(pixels(figure.width()) as u32);
    canvas.set_height(pixels(figure.height) as u32);
    let pen = context(canvas)?;
    pen.set_fill_style_str(&figure.look.theme.paper.to_string());
    pen.fill_rect(0.0, 0.0, canvas.width().into(), canvas.height().into());
    for Picture { area, raster, smooth } in &figure.pictures {
        let source = new_canvas()?;
        put_raster(&source, raster)?;
        pen.set_image_smoothing_enabled(*smooth);
        let [x, y, width, height] = [area.left, area.top, area.width, area.height].map(pixels);
        pen.draw_image_with_html_canvas_element_and_dw_and_dh(&source, x, y, width, height)?;
    }
    pen.scale(1.0 / Figure::SUBPIXELS, 1.0 / Figure::SUBPIXELS)?;
    pen.set_line_join("round");
    let mut backend = CanvasBackend::with_canvas_object(canvas.clone()).ok_or("no canvas")?;
    figure.draw(&mut backend, ratio, 1.0).map_err(|error| error.message.into())
}

/// A chart laid out for the width of the element that shows it.
#[derive(Clone, Copy)]
pub struct Drawing {
    figure: Memo<Option<Result<Arc<Figure>, String>>>,
    width: RwSignal<f64>,
}

impl Drawing {
    pub fn new(
        what: impl Fn() -> Option<(Arc<Record>, Chart, Look)> + Send + Sync + 'static,
    ) -> Self {
        Self::of(move |width| {
            let (record, chart, look) = what()?;
            Some(chart.figure(&record, &Look { width, ..look }))
        })
    }

    /// Any figure, from a function of the width that it may take.
    pub fn of(
        figure: impl Fn(f64) -> Option<rushlight::Result<Figure>> + Send + Sync + 'static,
    ) -> Self {
        let width = RwSignal::new(0.0);
        let lay_out = move |_: Option<&_>| {
            let figure = figure(Some(width.get()).filter(|&width| width > 0.0)?)?;
            Some(figure.map(Arc::new).map_err(|error| error.message))
        };
        Self { figure: Memo::new_with_compare(lay_out, |_, _| true), width }
    }

    fn figure(self) -> Option<Arc<Figure>> {
        self.figure.get()?.ok()
    }

    pub fn title(self) -> Option<String> {
        Some(self.figure.get()?.map_or_else(|message| message, |figure| figure.title.clone()))
    }
}

#[component]
pub fn Canvas(
    drawing: Drawing,
    /// Opens the case that a point stands for.
    #[prop(optional_no_strip)]
    on_open: Option<Callback<usize>>,
) -> impl IntoView {
    let screen = Screen::get();
    let (holder, canvas) = (NodeRef::<html::Div>::new(), NodeRef::<html::Canvas>::new());
    follow_width(holder, drawing.width);
    Effect::new(move |_| {
        let (canvas, ratio) = (canvas.get()?, screen.ratio.get());
        if drawing.figure().is_none_or(|figure| paint(&canvas, &figure, ratio).is_err()) {
            canvas.set_height(0);
        }
        let style = web_sys::HtmlElement::style(&canvas);
        style.set_property("width", &px(f64::from(canvas.width()) / ratio)).ok()?;
        style.set_property("height", &px(f64::from(canvas.height()) / ratio)).ok()
    });

    let cursor = RwSignal::new(None::<usize>);
    let spot =
        Memo::new(move |_| cursor.get().and_then(|at| drawing.figure()?.spots.get(at).cloned()));
    Effect::new(move |before: Option<Option<String>>| {
        let part = spot.get().and_then(|spot| spot.part);
        if before.flatten() != part {
            screen.pointed.set(part.clone());
        }
        part
    });
    // A part that is pointed at in another panel is marked here too, without a read-out.
    let marked = Memo::new(move |_| {
        spot.get().or_else(|| {
            let name = screen.pointed.get()?;
            let named = |spot: &&Spot| spot.part.as_ref() == Some(&name);
            drawing.figure()?.spots.iter().find(named).cloned()
        })
    });
    let case = move || on_open.zip(spot.get()?.case);
    let open = move || _ = untrack(case).map(|(on_open, case)| on_open.run(case));
    // A finger cannot hover: its first tap reads a point, and its second opens it.
    let was_read = StoredValue::new(false);
    let point = move |event: PointerEvent| {
        let at = (f64::from(event.offset_x()), f64::from(event.offset_y()));
        let under = untrack(|| drawing.figure()).and_then(|figure| figure.spot_at(at));
        if event.type_() == "pointerdown" {
            was_read.set_value(event.pointer_type() != "touch" || under == cursor.get_untracked());
        }
        cursor.set(under);
    };
    let leave = move |event: PointerEvent| {
        // A finger leaves as soon as it lifts, and its read-out should stay.
        if event.pointer_type() != "touch" {
            cursor.try_set(None);
        }
    };
    let press = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            open();
        } else if let Some(figure) = untrack(|| drawing.figure()) {
            move_cursor(&event, cursor, figure.spots.len(), figure.columns);
        }
    };
    let mark = move || {
        marked.get().map(|Spot { area, .. }| {
            view! {
                <div
                    class="mark"
                    style:left=px(area.left)
                    style:top=px(area.top)
                    style:width=px(area.width)
                    style:height=px(area.height)
                />
            }
        })
    };
    let readout = move || {
        spot.get().map(|Spot { area, text, .. }| {
            // It slides from left-aligned to right-aligned across the chart, so it never overflows.
            let x = area.centre().0;
            let shift = format!("translate({}%, -100%)", -100.0 * x / drawing.width.get());
            view! { <p class="readout" style:left=px(x) style:top=px(area.top) style:transform=shift>{text}</p> }
        })
    };
    view! {
        <div class="chart" node_ref=holder>
            <canvas
                node_ref=canvas
                height="0"
                role="img"
                tabindex=move || drawing.figure().map(|_| "0")
                aria-label=move || {
                    format!("Chart. {}. Arrow keys read its values.", drawing.title().unwrap_or_default())
                }
                on:pointermove=point
                on:pointerdown=point
                on:pointerleave=leave
                class:opens=move || case().is_some()
                on:click=move |_| if was_read.get_value() { open() }
                on:keydown=press
                on:blur=move |_| _ = cursor.try_set(None)
            />
            {mark}
            <div role="status">{readout}</div>
        </div>
    }
    .into_any()
}

fn px(length: f64) -> String {
    format!("{length}px")
}

fn follow_width(element: NodeRef<html::Div>, width: RwSignal<f64>) {
    Effect::new(move |_| {
        let element = element.get()?;
        let measured = element.clone();
        let measure = move || {
            let now = f64::from(measured.client_width());
            if width.try_get_untracked().is_some_and(|before| before != now) {
                width.set(now);
            }
        };
        measure();
        // Redrawing changes the element's height, which must not happen while it is being observed.
        let on_resize = Closure::<dyn Fn()>::new(move || request_animation_frame(measure.clone()));
        let observer = ResizeObserver::new(on_resize.into_js_value().unchecked_ref()).ok()?;
        observer.observe(&element);
        let observer = SendWrapper::new(observer);
        on_cleanup(move || observer.disconnect());
        Some(())
    });
}
