//! The operator's name, logo and colour.

use std::path::Path;

use axum::body::Bytes;

use crate::Colour;

const MAX_LOGO_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Brand {
    pub name: String,
    pub logo: Logo,
    pub colour: Colour,
}

impl Default for Brand {
    fn default() -> Self {
        let bytes = Bytes::from_static(include_bytes!("../assets/pigeon.svg"));
        Self {
            name: "Pombo".to_owned(),
            logo: Logo { content_type: "image/svg+xml", bytes },
            colour: Colour([0x4f, 0x46, 0xe5]),
        }
    }
}

#[derive(Clone)]
pub struct Logo {
    pub(crate) content_type: &'static str,
    pub(crate) bytes: Bytes,
}

impl Logo {
    pub fn read(path: &str) -> Result<Self, String> {
        let content_type = crate::files::content_type(Path::new(path))
            .filter(|content_type| content_type.starts_with("image/"))
            .ok_or("must be the path of an .svg, .png, .jpg or .webp file")?;
        let bytes = std::fs::read(path).map_err(|error| format!("{path}: {error}"))?;
        if bytes.len() > MAX_LOGO_BYTES {
            return Err(format!("{path} is larger than {} MiB", MAX_LOGO_BYTES >> 20));
        }
        Ok(Self { content_type, bytes: bytes.into() })
    }
}
