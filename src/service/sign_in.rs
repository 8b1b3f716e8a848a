//! OpenID Connect. The server keeps no sessions, so any replica can check any token.

use super::{Error, Result};
use anyhow::{Context, ensure};
use jiff::Timestamp;
use jsonwebtoken::{
    Algorithm, DecodingKey, Validation,
    jwk::{Jwk, PublicKeyUse},
};
use parking_lot::RwLock;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tokio::time::Instant;
use url::{Host, Url};
use utoipa::ToSchema;

/// However many unknown key ids arrive, the issuer is asked at most this often.
const FETCH_EVERY: Duration = Duration::from_secs(5);
/// A withdrawn key stops working within this.
const KEYS_LAST: Duration = Duration::from_secs(600);
const LEEWAY_SECONDS: i64 = 30;
const MAX_REPLY_BYTES: usize = 1 << 20;

pub struct Issuer {
    url: String,
    client_id: String,
    client_secret: Option<SecretString>,
    claim: String,
    http: reqwest::Client,
    known: RwLock<Option<Arc<Provider>>>,
    last_fetch: tokio::sync::Mutex<Option<Instant>>,
    exchanges: tokio::sync::Semaphore,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    authorization_endpoint: Url,
    token_endpoint: Url,
    jwks_uri: Url,
    end_session_endpoint: Option<Url>,
}

struct Provider {
    endpoints: Discovery,
    keys: Vec<(Jwk, DecodingKey)>,
    fetched: Instant,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignInSettings {
    pub authorization_endpoint: String,
    pub end_session_endpoint: Option<String>,
    pub client_id: String,
    pub scope: &'static str,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Authorization {
    pub code: String,
    pub code_verifier: String,
    pub redirect_uri: String,
    pub nonce: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id_token: String,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
}

pub(super) struct Verified {
    pub voter_id: String,
    expires_at: Timestamp,
    nonce: Option<String>,
}

/// Whether secrets may be sent to this address: over TLS, or to this machine.
pub fn is_private(url: &Url) -> bool {
    let loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || (url.scheme() == "http" && loopback)
}

fn unreachable(cause: impl std::fmt::Display) -> Error {
    Error::Unavailable(format!("the OpenID Connect issuer failed: {cause:#}"))
}

async fn read_json<T: DeserializeOwned>(mut reply: reqwest::Response) -> anyhow::Result<T> {
    let mut body = Vec::new();
    reply.error_for_status_ref()?;
    while let Some(chunk) = reply.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_REPLY_BYTES, "its reply is too large");
    }
    serde_json::from_slice(&body).ok().context("its reply is not what OpenID Connect prescribes")
}

impl Provider {
    fn key(&self, id: Option<&str>) -> Option<&(Jwk, DecodingKey)> {
        self.keys.iter().find(|(jwk, _)| jwk.common.key_id.as_deref() == id || (id.is_none() && self.keys.len() == 1))
    }
}

impl Issuer {
    /// Asks the issuer nothing yet, so that voting by code never depends on it.
    pub fn new(
        url: String,
        client_id: String,
        client_secret: Option<SecretString>,
        claim: String,
    ) -> anyhow::Result<Self> {
        let private = url.parse().is_ok_and(|url| is_private(&url));
        ensure!(private, "VOTUM_OIDC_ISSUER must be an https address; plain http works only on loopback");
        let http = reqwest::Client::builder()
            .timeout(Duration::from_secs(3))
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        let (known, last_fetch) = Default::default();
        Ok(Self {
            url,
            client_id,
            client_secret,
            claim,
            http,
            known,
            last_fetch,
            exchanges: tokio::sync::Semaphore::new(128),
        })
    }

    async fn fetch(&self) -> anyhow::Result<Provider> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        let base = self.url.trim_end_matches('/');
        let endpoints: Discovery =
            read_json(self.http.get(format!("{base}/.well-known/openid-configuration")).send().await?).await?;
        let Discovery { issuer, authorization_endpoint, token_endpoint, jwks_uri, end_session_endpoint } = &endpoints;
        ensure!(issuer.trim_end_matches('/') == base, "it calls itself {issuer}, which is not VOTUM_OIDC_ISSUER");
        let private =
            [authorization_endpoint, token_endpoint, jwks_uri].into_iter().chain(end_session_endpoint).all(is_private);
        ensure!(private, "it has an endpoint without https");
        let KeySet { keys } = read_json(self.http.get(jwks_uri.clone()).send().await?).await?;
        // Key sets also hold keys for encryption, and of kinds that are of no use here.
        let signing = keys.into_iter().filter_map(|key| serde_json::from_value::<Jwk>(key).ok());
        let signing = signing
            .filter(|jwk| jwk.common.public_key_use.as_ref().is_none_or(|usage| *usage == PublicKeyUse::Signature));
        let keys = signing.filter_map(|jwk| DecodingKey::from_jwk(&jwk).ok().map(|key| (jwk, key))).collect();
        Ok(Provider { endpoints, keys, fetched: Instant::now() })
    }

    /// Fetches again if what is known is old or does not `suffice`. Known keys outlast an outage of the issuer.
    async fn provider(&self, suffices: impl Fn(&Provider) -> bool) -> Result<Arc<Provider>> {
        let known = self.known.read().clone().filter(|known| suffices(known));
        let mut last_fetch = match known {
            Some(known) if known.fetched.elapsed() < KEYS_LAST => return Ok(known),
            Some(known) => match self.last_fetch.try_lock() {
                Ok(last_fetch) => last_fetch,
                Err(_) => return Ok(known),
            },
            None => self.last_fetch.lock().await,
        };
        if last_fetch.is_none_or(|at| at.elapsed() >= FETCH_EVERY) {
            *last_fetch = Some(Instant::now());
            match self.fetch().await {
                Ok(provider) => *self.known.write() = Some(Arc::new(provider)),
                Err(error) => tracing::warn!(cause = format!("{error:#}"), "the OpenID Connect issuer failed"),
            }
        }
        self.known.read().clone().ok_or_else(|| unreachable("its keys could not be fetched"))
    }

    pub async fn settings(&self) -> Result<SignInSettings> {
        let endpoints = &self.provider(|_| true).await?.endpoints;
        Ok(SignInSettings {
            authorization_endpoint: endpoints.authorization_endpoint.to_string(),
            end_session_endpoint: endpoints.end_session_endpoint.as_ref().map(Url::to_string),
            client_id: self.client_id.clone(),
            scope: if self.claim == "sub" { "openid" } else { "openid profile email" },
        })
    }

    /// Redeems an authorization code. Doing it here spares the page a request to a third party.
    pub async fn redeem(&self, authorization: Authorization, now: Timestamp) -> Result<Session> {
        #[derive(Deserialize)]
        struct Tokens {
            id_token: String,
        }
        let _turn = self.exchanges.try_acquire().map_err(|_| Error::Unavailable("too many sign-ins at once".into()))?;
        let Authorization { code, code_verifier, redirect_uri, nonce } = &authorization;
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", code_verifier),
            ("redirect_uri", redirect_uri),
            ("client_id", &self.client_id),
        ];
        form.extend(self.client_secret.iter().map(|secret| ("client_secret", secret.expose_secret())));
        let endpoint = self.provider(|_| true).await?.endpoints.token_endpoint.clone();
        let reply = self.http.post(endpoint).form(&form).send().await.map_err(unreachable)?;
        if matches!(reply.status().as_u16(), 400 | 401) {
            tracing::debug!(status = reply.status().as_u16(), "the issuer refused an authorization code");
            return Err(Error::BadCredential);
        }
        let Tokens { id_token } = read_json(reply).await.map_err(unreachable)?;
        let verified = self.verify(&id_token, now).await?;
        let fresh = verified.nonce.as_ref() == Some(nonce);
        fresh.then_some(Session { id_token, expires_at: verified.expires_at }).ok_or(Error::BadCredential)
    }

    pub(super) async fn verify(&self, token: &str, now: Timestamp) -> Result<Verified> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| Error::BadCredential)?;
        // With these, anyone who knows the public key could sign.
        if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
            return Err(Error::BadCredential);
        }
        let provider = self.provider(|provider| provider.key(header.kid.as_deref()).is_some()).await?;
        let meant_for =
            |jwk: &Jwk| jwk.common.key_algorithm.is_none_or(|named| named.to_string().parse().ok() == Some(header.alg));
        let (_, key) =
            provider.key(header.kid.as_deref()).filter(|(jwk, _)| meant_for(jwk)).ok_or(Error::BadCredential)?;

        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&provider.endpoints.issuer]);
        validation.set_audience(&[&self.client_id]);
        validation.set_required_spec_claims(&["iss", "aud", "exp"]);
        // Times are checked in `judge`, by the service's clock.
        validation.validate_exp = false;
        let claims = jsonwebtoken::decode::<Value>(token, key, &validation).map_err(|_| Error::BadCredential)?.claims;
        self.judge(&claims, now).ok_or(Error::BadCredential)
    }

    fn judge(&self, claims: &Value, now: Timestamp) -> Option<Verified> {
        let (now, expires) = (now.as_second(), claims["exp"].as_i64()?);
        let begun = |name| claims.get(name).is_none_or(|at| at.as_i64().is_some_and(|at| at <= now + LEEWAY_SECONDS));
        let in_time = now - LEEWAY_SECONDS < expires && begun("nbf") && begun("iat");
        let shared = claims["aud"].as_array().is_some_and(|audiences| audiences.len() > 1);
        let for_us = !shared || claims.get("azp").is_none_or(|party| *party == *self.client_id);

        let voter_id = match &claims[&self.claim] {
            Value::String(text) => text.clone(),
            other => other.as_u64()?.to_string(),
        };
        // Entra ID says `xms_edov` where others say `email_verified`.
        let verified = ["email_verified", "xms_edov"].iter().any(|name| claims[name] == true || claims[name] == "true")
            && claims["email"].as_str().is_none_or(|email| email.to_lowercase() == voter_id.to_lowercase());
        let trusted = verified || !(self.claim == "email" || voter_id.contains('@'));

        let (expires_at, nonce) = (Timestamp::from_second(expires).ok()?, claims["nonce"].as_str().map(str::to_owned));
        (in_time && for_us && trusted).then_some(Verified { voter_id, expires_at, nonce })
    }
}
