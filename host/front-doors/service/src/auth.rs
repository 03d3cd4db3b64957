//! Whose a request is.

use std::collections::HashMap;

use axum::Json;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use holdall::Code;
use serde_json::{Value, json};

use crate::jwt::{Rejection, Verifier};
use crate::refusal::Refusal;
use crate::token::token_hash;
use crate::{Admission, Directory, Options, Roster};

pub(crate) const METADATA: &str = "/.well-known/oauth-protected-resource";

pub(crate) struct Auth {
    /// None if there are no tenants. Only hashes are compared, so the time of that tells nothing.
    tenants_by_hash: Option<HashMap<String, String>>,
    /// With no tenants, the hash of the one token. None if anyone may call.
    user: Option<String>,
    operator: Option<String>,
    jwt: Option<Verifier>,
    /// Set if tenants can be made at run time.
    roster: Option<Roster>,
    /// What every challenge says after `Bearer`.
    parameters: String,
}

impl Auth {
    pub(crate) fn new(directory: &dyn Directory, roster: &Roster) -> holdall::Result<Self> {
        let (options, roster) =
            (directory.options(), directory.workspaces_dir().map(|_| roster.clone()));
        let wrong = |message: &str| Err(Code::InvalidArgument.because(message));
        let (tokens, mut by_hash) = (directory.tokens(), HashMap::new());
        let operator = options.operator_token_sha256.as_ref().map(|it| it.to_ascii_lowercase());
        let holders = tokens.iter().flatten().map(|(hash, tenant)| (hash, &**tenant));
        let mut holders = holders.chain(operator.iter().map(|hash| (hash, "the operator")));
        let is_hash = |it: &str| it.len() == 64 && it.bytes().all(|it| it.is_ascii_hexdigit());
        if let Some((_, holder)) = holders.find(|it| !is_hash(it.0)) {
            return wrong(&format!(
                "the hash of a token of {holder} is not 64 hex digits. `holdall tenant token` makes one."
            ));
        }
        for (hash, tenant) in
            tokens.iter().flatten().map(|(hash, tenant)| (hash.to_ascii_lowercase(), tenant))
        {
            if operator.as_ref() == Some(&hash) || by_hash.insert(hash, tenant.clone()).is_some() {
                return wrong(&format!(
                    "a token of {tenant} is listed twice. Give each holder its own."
                ));
            }
        }
        match (&tokens, &options.jwt) {
            (None, Some(_)) => {
                return wrong(
                    "[http.jwt] needs tenants. Add [tenants.NAME], or [tenants.\"*\"] for any.",
                );
            }
            _ if roster.is_some() && operator.is_none() => {
                return wrong(
                    "`workspaces_dir` needs `operator_token_sha256` in [http]. `holdall tenant token` makes one.",
                );
            }
            (Some(_), None) if by_hash.is_empty() && roster.is_none() => {
                return wrong(
                    "no tenant could sign in. Give one a `token_sha256`, or add [http.jwt].",
                );
            }
            _ => {}
        }
        let user = match (&tokens, directory.admission()) {
            (None, Admission::Token(token)) => Some(token_hash(&token)),
            _ => None,
        };
        let mut parameters = r#"realm="holdall""#.to_owned();
        if let Some((jwt, public)) = options.jwt.as_ref().zip(options.public()) {
            parameters += &format!(
                r#", resource_metadata="{}{METADATA}""#,
                public.origin().ascii_serialization()
            );
            parameters.extend(jwt.scope.iter().map(|scope| format!(r#", scope="{scope}""#)));
        }
        let jwt = options
            .jwt
            .as_ref()
            .zip(options.public_url.as_deref())
            .map(|(jwt, url)| Verifier::new(jwt.clone(), url));
        Ok(Self {
            tenants_by_hash: tokens.map(|_| by_hash),
            user,
            operator,
            jwt,
            roster,
            parameters,
        })
    }

    pub(crate) fn is_open(&self) -> bool {
        self.tenants_by_hash.is_none() && self.user.is_none()
    }

    /// None if there are no tenants.
    pub(crate) async fn tenant(&self, headers: &HeaderMap) -> Result<Option<String>, Refusal> {
        let Some(known) = &self.tenants_by_hash else {
            return self.check_user(headers).map(|()| None);
        };
        let token = self.bearer(headers)?;
        let hash = token_hash(token);
        let holder = match (known.get(&hash), &self.roster) {
            (None, Some(roster)) => {
                roster.holder_of(&hash).map_err(|it| Refusal::for_the_operator(&it))?
            }
            (configured, _) => configured.cloned(),
        };
        let verified = match (holder, &self.jwt) {
            (Some(tenant), _) => Ok(tenant),
            (None, Some(jwt)) => jwt.tenant_of(token).await,
            (None, None) => Err(Rejection::Invalid("it is not known")),
        };
        verified.map(Some).map_err(|rejection| match rejection {
            Rejection::Invalid(cause) => self.invalid(cause),
            Rejection::LacksScope => self.challenge(
                StatusCode::FORBIDDEN,
                r#", error="insufficient_scope""#,
                "the token lacks the scope. Get one that has it.".into(),
            ),
            Rejection::NoKeys(error) => Refusal::for_the_operator(&error),
        })
    }

    pub(crate) fn check_operator(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        if self.tenants_by_hash.is_none() && self.operator.is_none() {
            return self.check_user(headers);
        } else if self.operator == Some(token_hash(self.bearer(headers)?)) {
            return Ok(());
        }
        Err(self.invalid("it is not the one in `operator_token_sha256`"))
    }

    fn check_user(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        match &self.user {
            Some(hash) if *hash != token_hash(self.bearer(headers)?) => {
                Err(self.invalid("it is not the one that the service named when it started"))
            }
            _ => Ok(()),
        }
    }

    fn bearer<'a>(&self, headers: &'a HeaderMap) -> Result<&'a str, Refusal> {
        let parts = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        let token =
            parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|it| it.1.trim());
        token.ok_or_else(|| {
            self.challenge(
                StatusCode::UNAUTHORIZED,
                "",
                "there is no token. Send `Authorization: Bearer TOKEN`.".into(),
            )
        })
    }

    fn invalid(&self, cause: &str) -> Refusal {
        self.challenge(
            StatusCode::UNAUTHORIZED,
            r#", error="invalid_token""#,
            format!("the token is refused: {cause}. Get another."),
        )
    }

    fn challenge(&self, status: StatusCode, error: &str, message: String) -> Refusal {
        Refusal::new(status, Code::Denied, message)
            .with_header(WWW_AUTHENTICATE, &format!("Bearer {}{error}", self.parameters))
    }
}

/// RFC 9728, which tells a client where to get a token.
pub(crate) fn metadata(options: &Options) -> Result<Json<Value>, StatusCode> {
    let jwt = options.jwt.as_ref().ok_or(StatusCode::NOT_FOUND)?;
    let mut metadata = json!({
        "resource": options.public_url,
        "authorization_servers": [jwt.issuer],
        "bearer_methods_supported": ["header"],
    });
    if let Some(scope) = &jwt.scope {
        metadata["scopes_supported"] = json!([scope]);
    }
    Ok(Json(metadata))
}
