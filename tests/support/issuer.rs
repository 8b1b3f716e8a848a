//! An issuer that signs whatever a test asks for. The browser tests use a real one.

use super::Site;
use aws_lc_rs::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair},
};
use axum::{Json, Router, routing::get};
use data_encoding::BASE64URL_NOPAD as BASE64;
use serde_json::{Value, json};
use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

pub struct Issuer {
    pub url: String,
    /// The last one signs. A key's id is its position.
    keys: Mutex<Vec<EcdsaKeyPair>>,
    pub fetches: AtomicUsize,
}

impl Issuer {
    pub async fn start() -> Arc<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let discovery = json!({"issuer": url, "jwks_uri": format!("{url}/keys"), "authorization_endpoint": url, "token_endpoint": url});
        let issuer = Arc::new(Self { url, keys: Mutex::default(), fetches: 0.into() });
        issuer.rotate();
        let served = issuer.clone();
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(Json(discovery)))
            .route("/keys", get(async move || Json(served.key_set())));
        tokio::spawn(axum::serve(listener, router).into_future());
        issuer
    }

    pub fn trusted_by(&self, site: Site) -> Site {
        site.with("VOTUM_OIDC_ISSUER", &self.url).with("VOTUM_OIDC_CLIENT_ID", "votum")
    }

    pub fn rotate(&self) {
        self.keys.lock().unwrap().push(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap());
    }

    fn key_set(&self) -> Value {
        self.fetches.fetch_add(1, Ordering::Relaxed);
        let jwk = |(id, key): (usize, &EcdsaKeyPair)| {
            let (x, y) = key.public_key().as_ref()[1..].split_at(32);
            json!({"kty": "EC", "crv": "P-256", "alg": "ES256", "kid": id.to_string(), "x": BASE64.encode(x), "y": BASE64.encode(y)})
        };
        json!({"keys": self.keys.lock().unwrap().iter().enumerate().map(jwk).collect::<Vec<_>>()})
    }

    pub fn token(&self, subject: &str) -> String {
        self.token_with(json!({}), json!({"sub": subject}))
    }

    /// A valid token, but for the given members. Null removes one.
    pub fn token_with(&self, header: Value, claims: Value) -> String {
        let encode = |mut base: Value, changes: Value| {
            let members = base.as_object_mut().unwrap();
            members.extend(changes.as_object().unwrap().clone());
            members.retain(|_, value| !value.is_null());
            BASE64.encode(base.to_string().as_bytes())
        };
        let (keys, now) = (self.keys.lock().unwrap(), jiff::Timestamp::now().as_second());
        let header = encode(json!({"alg": "ES256", "kid": (keys.len() - 1).to_string()}), header);
        let claims = encode(json!({"iss": self.url, "aud": "votum", "sub": "1", "iat": now, "exp": now + 600}), claims);
        let signed = format!("{header}.{claims}");
        let signature = keys.last().unwrap().sign(&SystemRandom::new(), signed.as_bytes()).unwrap();
        format!("{signed}.{}", BASE64.encode(signature.as_ref()))
    }
}
