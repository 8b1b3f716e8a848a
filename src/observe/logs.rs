//! Logs on standard error, and traces over OTLP.

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use std::io::IsTerminal;
use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

/// The target of the span around each request.
pub const REQUEST_SPAN: &str = "request_span";

/// Sends the last traces when dropped.
pub struct Tracing(Option<SdkTracerProvider>);

impl Drop for Tracing {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.take().map(|provider| provider.shutdown()) {
            tracing::warn!(%error, "the last traces were not sent");
        }
    }
}

fn tracer_provider() -> anyhow::Result<Option<SdkTracerProvider>> {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let wanted = setting("OTEL_EXPORTER_OTLP_ENDPOINT").or(setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")).is_some()
        && setting("OTEL_SDK_DISABLED").is_none_or(|value| !value.eq_ignore_ascii_case("true"))
        && setting("OTEL_TRACES_EXPORTER").is_none_or(|value| value != "none");
    if !wanted {
        return Ok(None);
    }
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build()?;
    let name = setting("OTEL_SERVICE_NAME").unwrap_or_else(|| "votum".to_owned());
    let resource = Resource::builder().with_service_name(name).build();
    Ok(Some(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource).build()))
}

/// Call it outside the async runtime: the exporter has a blocking client of its own.
pub fn start(level: LevelFilter) -> anyhow::Result<Tracing> {
    let format = fmt::layer().with_writer(std::io::stderr).with_target(false);
    let format = if std::io::stderr().is_terminal() {
        format.boxed()
    } else {
        format.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
    };
    // Libraries are silent at every level, because their lines can hold headers and document ids.
    let logs = format.with_filter(Targets::new().with_target("votum", level));
    let provider = tracer_provider()?;
    let traces = provider.as_ref().map(|provider| {
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("votum")).with_location(false);
        layer.with_filter(Targets::new().with_target(REQUEST_SPAN, LevelFilter::INFO))
    });
    // A filter on the whole subscriber keeps spans from being built when nothing would export them.
    let wanted =
        Targets::new().with_target("votum", level).with_target(REQUEST_SPAN, provider.as_ref().map(|_| Level::INFO));
    tracing_subscriber::registry().with(wanted).with(logs).with(traces).try_init()?;
    Ok(Tracing(provider))
}
