//! Signing in, and the signed-in member's elections.

use super::{
    Routes, State,
    extract::{Query, json_bytes},
    identity::bearer,
    problem::Problem,
    vote::{BODY_WAIT, NO_STORE},
};
use crate::service::{
    Error, Result,
    assignments::{AssignmentPage, AssignmentQuery},
    sign_in::{Authorization, Session, SignInSettings},
};
use axum::{Json, body::Body, http::HeaderMap, response::IntoResponse};
use utoipa_axum::routes;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(sign_in_settings, sign_in)).routes(routes!(assignments))
}

/// Where to send a member to sign in
#[utoipa::path(get, path = "/sign-in", tag = "voter", security(()),
    responses((status = 200, body = SignInSettings), (status = 404, body = Problem), (status = 503, body = Problem)))]
async fn sign_in_settings(app: State) -> Result<impl IntoResponse> {
    Ok((NO_STORE, Json(app.service.issuer()?.settings().await?)))
}

/// Redeem an authorization code for an ID token
#[utoipa::path(post, path = "/sign-in", tag = "voter", security(()), request_body = Authorization,
    responses((status = 200, body = Session), (status = "4XX", body = Problem), (status = 503, body = Problem)))]
async fn sign_in(app: State, headers: HeaderMap, body: Body) -> Result<impl IntoResponse> {
    let authorization = serde_json::from_slice(&json_bytes(&headers, body, 16 << 10, BODY_WAIT).await?)
        .map_err(|_| Error::Invalid("The body must hold code, codeVerifier, redirectUri and nonce.".into()))?;
    Ok((NO_STORE, Json(app.service.issuer()?.redeem(authorization, app.service.now()).await?)))
}

/// The signed-in member's elections
#[utoipa::path(get, path = "/assignment", tag = "voter", security(("voter" = [])), params(AssignmentQuery),
    responses((status = 200, body = AssignmentPage), (status = "4XX", body = Problem)))]
async fn assignments(
    app: State,
    headers: HeaderMap,
    Query(query): Query<AssignmentQuery>,
) -> Result<impl IntoResponse> {
    let token = bearer(&headers).and_then(|token| std::str::from_utf8(token).ok()).ok_or(Error::BadCredential)?;
    Ok((NO_STORE, Json(app.service.assignments(token, query).await?)))
}
