//! The voter's pages: static files, compiled in, that use the same REST API as any other client.

/// Paths under `assets/`, with their contents.
macro_rules! assets {
    ($($path:literal),* $(,)?) => { &[$(($path, include_bytes!(concat!("assets/", $path)))),*] };
}

pub const ASSETS: &[(&str, &[u8])] = assets![
    "api.js",
    "assignments.js",
    "ballot.css",
    "ballot.js",
    "base.css",
    "casting.js",
    "code-form.js",
    "districts.js",
    "dom.js",
    "favicon.svg",
    "home.js",
    "i18n.js",
    "index.html",
    "lang/de.json",
    "lang/en.json",
    "lang/es.json",
    "lang/fr.json",
    "main.js",
    "navigation.js",
    "outcome.js",
    "receipt.js",
    "results.css",
    "results.js",
    "screen.js",
    "search.js",
    "seats.js",
    "sign-in.js",
    "storage.js",
    "tables.js",
    "visit.js",
    "widgets.js",
];

pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    }
}
