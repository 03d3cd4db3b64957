//! Images, drawn pages, and a PDF as a file.

use holdall_sdk::host::render::{self, Fit, Parts, Picture, Region, Takes};
use holdall_sdk::host::types::Content;
use holdall_sdk::{Call, Code, Result, budget, show};

use super::page::DEFAULT_LIMIT;
use super::{PageRange, Reading};
use crate::View;

pub(super) const MAX_PAGES: usize = 20;
/// The model providers' rule of thumb.
const PIXELS_A_TOKEN: u64 = 750;

pub(super) fn may_draw() -> bool {
    render::model_takes().contains(Takes::IMAGE)
}

pub(super) fn may_attach() -> bool {
    render::model_takes().contains(Takes::PDF)
}

pub(super) fn image(reading: &Reading<'_>) -> Result<Vec<Content>> {
    refuse_lines(reading)?;
    reading.refuse_pages("Only the first frame of an image is read.")?;
    if reading.view == View::Text || !may_draw() {
        return recognised(reading);
    }
    let picture = render::draw(&reading.file.handle, view(reading, 0)?, fit(reading))?;
    let (name, format) = (show::path(reading.name), &picture.format);
    let frames = if picture.has_more_frames { ", the first of several frames" } else { "" };
    let caption = format!(
        "[{name}: {format}{frames}, {}, {}]",
        show::size(reading.size),
        sizes(reading, &picture)
    );
    Ok(vec![Content::Text(caption), Content::Image(picture.media)])
}

pub(super) fn pages(reading: &Reading<'_>) -> Result<Vec<Content>> {
    refuse_lines(reading)?;
    let asked = reading.pages.unwrap_or(PageRange::ALL);
    if !may_draw() {
        let call = reading.call().text("pages", &*asked.to_string());
        return Err(Code::Unsupported
            .because(format!("this model takes no images. Read the pages as text with {call}")));
    }
    let Parts::Pages(count) = render::parts_of(&reading.file.handle)? else {
        return Err(Code::Stale
            .because(format!("{} changed while it was being read. Try again.", reading.name)));
    };
    let (wanted, mut contents) = (asked.within(count, "page")?, Vec::new());
    let next =
        wanted.start + add_pages(reading, wanted.clone().take(MAX_PAGES), &mut contents)? as u32;
    let shown = PageRange { first: asked.first, last: Some(next) };
    let mut heading = format!(
        "[{}: PDF, {}; here {shown}.]",
        show::path(reading.name),
        show::count(count.into(), "page")
    );
    if next < wanted.end {
        let call = same_picture(reading)
            .text("pages", &*PageRange { first: next + 1, ..asked }.to_string());
        heading += &format!("\n… More pages follow. Continue with {call}");
    }
    contents.insert(0, Content::Text(heading));
    Ok(contents)
}

/// Gives how many it got to before time ran out. A page that cannot be drawn gets a note.
pub(super) fn add_pages(
    reading: &Reading<'_>,
    pages: impl Iterator<Item = u32>,
    contents: &mut Vec<Content>,
) -> Result<usize> {
    let mut done = 0;
    for page in pages {
        match render::draw(&reading.file.handle, view(reading, page)?, fit(reading)) {
            Ok(picture) => {
                contents.push(Content::Text(format!(
                    "[Page {}: {}]",
                    page + 1,
                    sizes(reading, &picture)
                )));
                contents.push(Content::Image(picture.media));
            }
            Err(failure) if failure.code == Code::Timeout && !contents.is_empty() => break,
            Err(failure) if matches!(failure.code, Code::Damaged | Code::TooLarge) => {
                contents.push(Content::Text(format!(
                    "[Page {} is not sent: {}]",
                    page + 1,
                    failure.message
                )));
            }
            Err(failure) => return Err(failure),
        }
        done += 1;
    }
    Ok(done)
}

pub(super) fn attach(reading: &Reading<'_>) -> Result<Vec<Content>> {
    refuse_lines(reading)?;
    reading.refuse_pages("`view: raw` sends the whole file.")?;
    let caption =
        format!("[{}: PDF, {}, sent whole.]", show::path(reading.name), show::size(reading.size));
    Ok(vec![Content::Text(caption), Content::File(render::attach(&reading.file.handle)?)])
}

fn recognised(reading: &Reading<'_>) -> Result<Vec<Content>> {
    let text = render::recognise(&reading.file.handle, view(reading, 0)?)?;
    let shown =
        &text[..text.floor_char_boundary(budget().saturating_sub(500 + reading.name.len()))];
    let found = if text.is_empty() {
        "OCR finds no text in it."
    } else {
        "This is its text by OCR, which may have mistakes."
    };
    let speck = Fit { max_width: Some(1), max_height: Some(1), max_pixels: None };
    let has_more = render::draw(&reading.file.handle, view(reading, 0)?, speck)?.has_more_frames;
    let found = format!(
        "{found}{}",
        if has_more { " Only the first of its frames or pages is read." } else { "" }
    );
    let cut = if shown.len() < text.len() {
        "\n… The text is cut here. Read the lower part with `region`."
    } else {
        ""
    };
    let result =
        format!("[{} is not sent as an image. {found}]\n{shown}{cut}", show::path(reading.name));
    Ok(vec![Content::Text(result.trim_end().into())])
}

fn sizes(reading: &Reading<'_>, picture: &Picture) -> String {
    let Picture { original_size: (across, down), size: (width, height), media, .. } = picture;
    if picture.is_unchanged {
        return format!("{across}x{down}. Sent unchanged.");
    }
    let what = reading
        .region
        .map_or("Sent".into(), |region| format!("The region {} is sent", region.trim()));
    let format = media.mime_type.trim_start_matches("image/").to_uppercase();
    let bytes = show::size(media.base64.trim_end_matches('=').len() as u64 * 3 / 4);
    let advice = if reading.region.is_none() && width * 2 < *across {
        " `region` shows more detail."
    } else {
        ""
    };
    format!("{across}x{down}. {what} as {format}, {bytes}, {width}x{height}.{advice}")
}

fn refuse_lines(reading: &Reading<'_>) -> Result<()> {
    let request = reading.request;
    let limit = request.limit.filter(|limit| *limit != DEFAULT_LIMIT);
    let advice = "It is read as a picture, which has no lines. Use `region` or `pages`.";
    let fields =
        [("offset", request.offset), ("limit", limit), ("char_offset", request.char_offset)];
    fields
        .iter()
        .try_for_each(|(field, value)| reading.refuse(field, value.unwrap_or(0) > 0, advice))?;
    reading.refuse("sheet", reading.sheet.is_some(), "Leave it out.")
}

fn view(reading: &Reading<'_>, page: u32) -> Result<render::View> {
    let parse = |text: &str| match text.split(',').map(|it| it.trim().parse()).collect::<Vec<_>>()[..]
    {
        [Ok(x), Ok(y), Ok(width), Ok(height)] => Ok(Region { x, y, width, height }),
        _ => Err(Code::InvalidArgument
            .because("`region` must be four whole numbers of pixels: x,y,width,height.")),
    };
    Ok(render::View { page, region: reading.region.map(parse).transpose()? })
}

fn fit(reading: &Reading<'_>) -> Fit {
    let [max_width, max_height, max_tokens] =
        [reading.request.max_width, reading.request.max_height, reading.request.max_tokens]
            .map(|it| it.filter(|it| *it > 0));
    Fit {
        max_width,
        max_height,
        max_pixels: max_tokens.map(|tokens| u64::from(tokens) * PIXELS_A_TOKEN),
    }
}

fn same_picture(reading: &Reading<'_>) -> Call {
    let request = reading.request;
    let bounds = [
        ("max_width", request.max_width),
        ("max_height", request.max_height),
        ("max_tokens", request.max_tokens),
    ];
    let call = reading.call().text("view", "image").text("region", reading.region);
    bounds.into_iter().fold(call, |call, (name, bound)| call.number(name, bound.map(u64::from)))
}
