//! The connection to the organiser's mail server.

use super::{is_loopback, template::Filled};
use crate::cli::files;
use anyhow::{Context, Result, anyhow, bail, ensure};
use lettre::{
    Address, AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{
        Mailbox,
        header::{ContentType, HeaderName, HeaderValue},
    },
    transport::smtp::{
        self, PoolConfig, SUBMISSION_PORT, SUBMISSIONS_PORT,
        authentication::Credentials,
        client::{Certificate, Tls, TlsParameters},
    },
};
use secrecy::{ExposeSecret, SecretString};
use std::{path::PathBuf, time::Duration};
use tokio::{
    sync::Mutex,
    time::{Interval, MissedTickBehavior, sleep, timeout},
};

const PATIENCE: Duration = Duration::from_secs(60);
/// Before the second and the third attempt at one mail.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Encryption {
    Starttls,
    Implicit,
    None,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Mail settings")]
pub struct Settings {
    /// The mail server's name, for `votum invite` and `votum remind`
    #[arg(long, env = "VOTUM_SMTP_HOST", hide_env_values = true, value_parser = host)]
    smtp_host: Option<String>,
    /// The mail server's port. Unset: 587, or 465 with implicit TLS
    #[arg(long, env = "VOTUM_SMTP_PORT", hide_env_values = true)]
    smtp_port: Option<u16>,
    /// starttls, implicit, or none, which works only on loopback. Unset: implicit on port 465, else starttls
    #[arg(long, env = "VOTUM_SMTP_TLS", hide_env_values = true, hide_possible_values = true, ignore_case = true)]
    smtp_tls: Option<Encryption>,
    /// A PEM file of certificate authorities to trust besides the system's
    #[arg(long, env = "VOTUM_SMTP_CA_FILE", hide_env_values = true)]
    smtp_ca_file: Option<PathBuf>,
    /// The mail account's user name
    #[arg(long, env = "VOTUM_SMTP_USER", hide_env_values = true)]
    smtp_user: Option<String>,
    /// The mail account's password
    #[arg(long, env = "VOTUM_SMTP_PASSWORD", hide_env_values = true)]
    smtp_password: Option<SecretString>,
    /// The most mails to send in a minute
    #[arg(long, env = "VOTUM_SMTP_RATE", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..=600_000))]
    pub smtp_rate: u32,
    /// How many mails may be on their way at once
    #[arg(long, env = "VOTUM_SMTP_CONNECTIONS", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    pub smtp_connections: u8,
    /// The sender, such as "Election committee <vote@example.org>"
    #[arg(long, env = "VOTUM_MAIL_FROM", hide_env_values = true, value_parser = sender)]
    pub mail_from: Option<Mailbox>,
}

fn host(text: &str) -> Result<String, &'static str> {
    let valid = text.parse::<std::net::IpAddr>().is_ok() || url::Host::parse(text).is_ok();
    valid.then(|| text.to_owned()).ok_or("use a name like smtp.example.org, with the port in VOTUM_SMTP_PORT")
}

fn sender(text: &str) -> Result<Mailbox, &'static str> {
    text.parse().map_err(|_| "use vote@example.org, or Election committee <vote@example.org>")
}

impl Settings {
    /// Where to connect and how, if that is safe.
    fn route(&self, links_are_local: bool) -> Result<(&str, u16, Encryption)> {
        let host = self.smtp_host.as_deref().context("name the mail server in VOTUM_SMTP_HOST")?;
        let usual = if self.smtp_port == Some(SUBMISSIONS_PORT) { Encryption::Implicit } else { Encryption::Starttls };
        let encryption = self.smtp_tls.unwrap_or(usual);
        if !is_loopback(host) {
            ensure!(encryption != Encryption::None, "VOTUM_SMTP_TLS=none works only on loopback: mails hold codes");
            ensure!(!links_are_local, "no voter could open these links; set VOTUM_PUBLIC_URL");
        }
        let port = if encryption == Encryption::Implicit { SUBMISSIONS_PORT } else { SUBMISSION_PORT };
        Ok((host, self.smtp_port.unwrap_or(port), encryption))
    }

    fn tls(&self, host: &str) -> Result<TlsParameters> {
        let mut tls = TlsParameters::builder(host.to_owned());
        if let Some(path) = &self.smtp_ca_file {
            let roots = Certificate::from_pem(files::read_text(path)?.as_bytes());
            let flaw = |_| anyhow!("{} (VOTUM_SMTP_CA_FILE) holds no PEM certificate", path.display());
            tls = tls.add_root_certificate(roots.map_err(flaw)?);
        }
        Ok(tls.build()?)
    }

    /// Signs in once, so that a wrong setting is one error, and not one for each voter.
    pub async fn connect(&self, links_are_local: bool) -> Result<Mailer> {
        let (host, port, encryption) = self.route(links_are_local)?;
        let from = self.mail_from.clone().context("name the sender in VOTUM_MAIL_FROM")?;
        let tls = match encryption {
            Encryption::Starttls => Tls::Required(self.tls(host)?),
            Encryption::Implicit => Tls::Wrapper(self.tls(host)?),
            Encryption::None => Tls::None,
        };
        let pool = PoolConfig::new().max_size(self.smtp_connections.into());
        let builder =
            AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(host).port(port).tls(tls).pool_config(pool);
        let transport = match (&self.smtp_user, &self.smtp_password) {
            (Some(user), Some(password)) => {
                builder.credentials(Credentials::new(user.clone(), password.expose_secret().to_owned())).build()
            }
            (None, None) => builder.build(),
            _ => bail!("set both VOTUM_SMTP_USER and VOTUM_SMTP_PASSWORD, or neither"),
        };
        let greeted = match timeout(PATIENCE / 3, transport.test_connection()).await {
            Ok(outcome) => outcome.map_err(|error| anyhow!("{error}")),
            Err(_) => Err(anyhow!("it does not answer; check VOTUM_SMTP_PORT and VOTUM_SMTP_TLS")),
        };
        greeted.with_context(|| format!("cannot use the mail server {host}:{port} (VOTUM_SMTP_*)"))?;
        let mut pace = tokio::time::interval(Duration::from_secs(60) / self.smtp_rate);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Mailer { transport, from, pace: pace.into() })
    }
}

pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    pace: Mutex<Interval>,
}

pub enum Failure {
    /// Others may still get theirs.
    Mail(String),
    /// Nobody will.
    Server(String),
}

impl Failure {
    /// With whether another attempt could succeed.
    fn of(error: &smtp::Error) -> (Self, bool) {
        let cause = error.to_string();
        match error.status().map(u16::from) {
            // Closing down, and the replies about signing in.
            Some(421 | 454 | 530 | 534 | 535) => (Self::Server(cause), error.is_transient()),
            Some(_) => (Self::Mail(cause), error.is_transient()),
            None if error.is_client() => (Self::Mail(cause), false),
            None => (Self::Server(cause), true),
        }
    }
}

impl Mailer {
    pub async fn send(&self, to: Address, text: Filled) -> Result<(), Failure> {
        let message = Message::builder()
            .from(self.from.clone())
            .to(to.into())
            // Mail programs would decode what follows `=?`.
            .subject(text.subject.replace("=?", "= ?"))
            .message_id(Some(format!("<{}@{}>", uuid::Uuid::new_v4(), self.from.email.domain())))
            // Out-of-office replies would quote the code.
            .raw_header(HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into()))
            .header(ContentType::TEXT_PLAIN)
            .body(text.body)
            .map_err(|error| Failure::Mail(error.to_string()))?;
        let mut pauses = PAUSES.into_iter();
        loop {
            self.pace.lock().await.tick().await;
            let (failure, may_pass) = match timeout(PATIENCE, self.transport.send(message.clone())).await {
                Ok(Ok(_)) => return Ok(()),
                Ok(Err(error)) => Failure::of(&error),
                Err(_) => (Failure::Server("the mail server stopped answering".to_owned()), false),
            };
            sleep(pauses.next().filter(|_| may_pass).ok_or(failure)?).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(host: &str, smtp_port: Option<u16>, smtp_tls: Option<Encryption>) -> Settings {
        Settings {
            smtp_host: Some(host.to_owned()),
            smtp_port,
            smtp_tls,
            smtp_ca_file: None,
            smtp_user: None,
            smtp_password: None,
            smtp_rate: 1,
            smtp_connections: 1,
            mail_from: None,
        }
    }

    #[test]
    fn tls_is_the_default_even_on_loopback() {
        assert!(matches!(settings("localhost", None, None).route(false), Ok((_, 587, Encryption::Starttls))));
        assert!(matches!(settings("localhost", Some(465), None).route(false), Ok((_, 465, Encryption::Implicit))));
    }

    #[test]
    fn plain_text_and_local_links_stay_on_loopback() {
        for (host, allowed) in [("::1", true), ("127.0.0.1", true), ("127.0.0.1.invalid", false)] {
            assert_eq!(settings(host, None, Some(Encryption::None)).route(false).is_ok(), allowed);
            assert_eq!(settings(host, None, None).route(true).is_ok(), allowed);
        }
    }
}
