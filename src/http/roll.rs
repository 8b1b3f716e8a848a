//! The admin API: the roll. Voter ids travel in bodies, so that no proxy logs them.

use super::{
    Routes, State,
    extract::{AdminJson, Id},
    problem::Problem,
};
use crate::service::{
    Result,
    enrolling::{ChangedVoter, NewDistrict, NewVoter, RollEntry},
};
use axum::{Json, http::StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(declare_districts))
        .routes(routes!(add_voters))
        .routes(routes!(look_up))
        .routes(routes!(revoke))
        .routes(routes!(reissue))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OneVoter {
    pub voter_id: String,
}

/// Declare districts before adding their voters
#[utoipa::path(post, path = "/admin/election/{electionId}/roll/districts", tag = "admin", security(("admin" = [])), request_body = Vec<NewDistrict>, params(("electionId" = String, Path)),
    responses((status = 204, description = "Declared"), (status = "4XX", body = Problem)))]
async fn declare_districts(
    app: State,
    Id(id): Id,
    AdminJson(districts): AdminJson<Vec<NewDistrict>>,
) -> Result<StatusCode> {
    app.service.declare_districts(id, districts).await.map(|()| StatusCode::NO_CONTENT)
}

/// Add voters, and get their codes in order. A repeat is harmless.
#[utoipa::path(post, path = "/admin/election/{electionId}/roll", tag = "admin", security(("admin" = [])), request_body = Vec<NewVoter>, params(("electionId" = String, Path)),
    responses((status = 200, body = [RollEntry]), (status = "4XX", body = Problem)))]
async fn add_voters(
    app: State,
    Id(id): Id,
    AdminJson(voters): AdminJson<Vec<NewVoter>>,
) -> Result<Json<Vec<RollEntry>>> {
    app.service.enrol(id, voters).await.map(Json)
}

/// Look up voter ids, in order. Null stands for one who is not on the roll.
#[utoipa::path(post, path = "/admin/election/{electionId}/roll/lookup", tag = "admin", security(("admin" = [])), request_body = Vec<String>, params(("electionId" = String, Path)),
    responses((status = 200, body = [Option<RollEntry>]), (status = "4XX", body = Problem)))]
async fn look_up(
    app: State,
    Id(id): Id,
    AdminJson(ids): AdminJson<Vec<String>>,
) -> Result<Json<Vec<Option<RollEntry>>>> {
    app.service.look_up(id, ids).await.map(Json)
}

/// Take the vote from a voter who has not voted
#[utoipa::path(post, path = "/admin/election/{electionId}/roll/revoke", tag = "admin", security(("admin" = [])), request_body = OneVoter, params(("electionId" = String, Path)),
    responses((status = 200, body = ChangedVoter), (status = "4XX", body = Problem)))]
async fn revoke(app: State, Id(id): Id, AdminJson(voter): AdminJson<OneVoter>) -> Result<Json<ChangedVoter>> {
    app.service.revoke(id, &voter.voter_id).await.map(Json)
}

/// Give a voter a new code that cancels the old one
#[utoipa::path(post, path = "/admin/election/{electionId}/roll/reissue", tag = "admin", security(("admin" = [])), request_body = OneVoter, params(("electionId" = String, Path)),
    responses((status = 200, body = ChangedVoter), (status = "4XX", body = Problem)))]
async fn reissue(app: State, Id(id): Id, AdminJson(voter): AdminJson<OneVoter>) -> Result<Json<ChangedVoter>> {
    app.service.reissue(id, &voter.voter_id).await.map(Json)
}
