//! The portal's look, and who may embed it.

use anyhow::Result;
use pombo_portal::{Brand, Logo, Options};

use super::layers::{Layers, list};

pub fn options(from: &mut Layers) -> Result<Options> {
    let plain = Brand::default();
    let brand = Brand {
        name: from.parsed("portal_name")?.unwrap_or(plain.name),
        logo: from.with("portal_logo", Logo::read)?.unwrap_or(plain.logo),
        colour: from.parsed("portal_colour")?.unwrap_or(plain.colour),
    };
    let frame_origins = from.with("portal_frame_origins", |origins| list(origins, str::parse))?;
    Ok(Options { brand, frame_origins: frame_origins.unwrap_or_default() })
}
