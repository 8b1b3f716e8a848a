//! A real SMTP server on loopback, with a certificate from an authority made for the test.

use crate::{eventually, support::Site};
use serde_json::Value;
use std::{net::TcpListener, process::Stdio};
use tokio::process::Child;

pub struct Mailpit {
    /// A site whose commands mail through this server.
    pub site: Site,
    api: String,
    http: reqwest::Client,
    pub process: Child,
}

pub struct Mail {
    pub id: String,
    pub to: String,
    pub subject: String,
    pub text: String,
}

impl Mail {
    pub fn code(&self) -> &str {
        self.text.split_once("https://vote.example.org/#code=").unwrap().1.split_whitespace().next().unwrap()
    }
}

async fn make_certificates(site: &Site) {
    let common = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let authority = "-subj /CN=authority -keyout ca.key -out ca.pem";
    let server = "-subj /CN=mail -keyout mail.key -out mail.pem -CA ca.pem -CAkey ca.key \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    for own in [authority, server] {
        let made = site.program("openssl").args(common.split(' ')).args(own.split(' ')).output().await;
        let made = made.expect("openssl must be on PATH");
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    }
}

impl Mailpit {
    /// It demands STARTTLS and a password.
    pub async fn start(site: &Site, extra: &[&str]) -> Self {
        Self::with_tls(site, "--smtp-require-starttls", extra).await
    }

    pub async fn with_tls(site: &Site, mode: &str, extra: &[&str]) -> Self {
        make_certificates(site).await;
        site.write("mail-users", "office:mail-password\n");
        let tls = [mode, "--smtp-tls-cert=mail.pem", "--smtp-tls-key=mail.key", "--smtp-auth-file=mail-users"];
        let site = site.clone().with("VOTUM_SMTP_CA_FILE", "ca.pem").with("VOTUM_SMTP_USER", "office");
        Self::plain(&site.with("VOTUM_SMTP_PASSWORD", "mail-password"), &[&tls, extra].concat()).await
    }

    pub async fn plain(site: &Site, extra: &[&str]) -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [smtp, api] = listeners.map(|listener| listener.local_addr().unwrap());
        let log = format!("mailpit-{}.log", smtp.port());
        let mut command = site.program("mailpit");
        command.args(["--disable-version-check", "--smtp-disable-rdns", "--max=0", "--log-file", &log]);
        command.args([format!("--smtp={smtp}"), format!("--listen={api}"), format!("--database={}.db", smtp.port())]);
        let mut process = command.args(extra).stdout(Stdio::null()).spawn().expect("mailpit must be on PATH");
        let (api, http) = (format!("http://{api}"), reqwest::Client::builder().no_proxy().tls_certs_only([]));
        let http = http.build().unwrap();
        eventually("mailpit to start", async || {
            assert!(process.try_wait().unwrap().is_none(), "mailpit stopped: {}", site.read(&log));
            std::fs::read_to_string(site.path(&log)).is_ok_and(|log| log.contains("[http] starting"))
                && http.get(format!("{api}/readyz")).send().await.is_ok()
                && tokio::net::TcpStream::connect(smtp).await.is_ok()
        })
        .await;
        let site = (site.clone().with("VOTUM_SMTP_HOST", "127.0.0.1"))
            .with("VOTUM_SMTP_PORT", &smtp.port().to_string())
            .with("VOTUM_SMTP_RATE", "600000")
            .with("VOTUM_MAIL_FROM", "Election committee <vote@example.org>");
        Self { site, api, http, process }
    }

    pub async fn get(&self, path: &str) -> Value {
        self.http.get(format!("{}/api/v1{path}", self.api)).send().await.unwrap().json().await.unwrap()
    }

    /// Answers every recipient with this code, or accepts them again. Needs `--enable-chaos`.
    pub async fn refuse_recipients(&self, code: Option<u16>) {
        let trigger = serde_json::json!({"ErrorCode": code.unwrap_or(451), "Probability": code.map_or(0, |_| 100)});
        let request = self.http.put(format!("{}/api/v1/chaos", self.api));
        request.json(&serde_json::json!({"Recipient": trigger})).send().await.unwrap().error_for_status().unwrap();
    }

    pub async fn count(&self) -> u64 {
        self.get("/messages?limit=1").await["total"].as_u64().unwrap()
    }

    /// Every mail, by recipient.
    pub async fn read(&self) -> Vec<Mail> {
        let mut mails = Vec::new();
        for summary in self.get("/messages?limit=10000").await["messages"].as_array().unwrap() {
            let text = |value: &Value| value.as_str().unwrap().replace("\r\n", "\n");
            let id = text(&summary["ID"]);
            let mail = self.get(&format!("/message/{id}")).await;
            assert_eq!(mail["To"].as_array().unwrap().len(), 1);
            let to = text(&mail["To"][0]["Address"]);
            mails.push(Mail { id, to, subject: text(&mail["Subject"]), text: text(&mail["Text"]) });
        }
        mails.sort_by(|a, b| a.to.cmp(&b.to));
        mails
    }

    /// Reads the mailbox and empties it.
    pub async fn take(&self) -> Vec<Mail> {
        let mails = self.read().await;
        self.http.delete(format!("{}/api/v1/messages", self.api)).send().await.unwrap().error_for_status().unwrap();
        mails
    }

    pub async fn take_recipients(&self) -> Vec<String> {
        self.take().await.into_iter().map(|mail| mail.to).collect()
    }
}
