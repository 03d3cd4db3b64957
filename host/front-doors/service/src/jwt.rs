//! Access tokens that an authorization server has signed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use holdall::{Code, Error};
use holdall_base::locked;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use serde_json::Value;

use crate::JwtOptions;

/// A key that is withdrawn is trusted for this long at most.
const MAX_AGE: Duration = Duration::from_secs(600);
/// Tokens with unknown keys make it ask no more often than this.
const MIN_AGE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_SET_BYTES: usize = 1 << 20;

pub(crate) enum Rejection {
    Invalid(&'static str),
    LacksScope,
    NoKeys(Error),
}

/// By `kid`, which may be empty.
type Keys = HashMap<String, Arc<DecodingKey>>;

pub(crate) struct Verifier {
    options: JwtOptions,
    audience: String,
    keys: Mutex<Option<(Instant, Keys)>>,
    /// The last attempt to fetch them. It is locked during the next.
    attempt: tokio::sync::Mutex<Option<(Instant, Option<Error>)>>,
}

impl Verifier {
    pub(crate) fn new(options: JwtOptions, public_url: &str) -> Self {
        let audience = options.audience.clone().unwrap_or_else(|| public_url.into());
        Self { options, audience, keys: Mutex::default(), attempt: None.into() }
    }

    pub(crate) async fn tenant_of(&self, token: &str) -> Result<String, Rejection> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| Rejection::Invalid("it is not known, and is no signed JWT"))?;
        let key = self.key(&header.kid.unwrap_or_default()).await?;
        let mut rules = Validation::new(header.alg);
        rules.set_audience(&[&self.audience]);
        rules.set_issuer(&[&self.options.issuer]);
        rules.set_required_spec_claims(&["exp", "aud", "iss"]);
        rules.validate_nbf = true;
        let claims: Value = jsonwebtoken::decode(token, &key, &rules)
            .map_err(|error| Rejection::Invalid(cause(error.kind())))?
            .claims;
        let tenant = claims[self.options.tenant_claim.as_deref().unwrap_or("sub")].as_str();
        let tenant = tenant.ok_or(Rejection::Invalid("it has no claim that names a tenant"))?;
        let has = |wanted: &String| {
            let lists = ["scope", "scp"].into_iter().map(|name| &claims[name]);
            let items =
                lists.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
            items.filter_map(Value::as_str).flat_map(|it| it.split(' ')).any(|it| it == wanted)
        };
        self.options.scope.iter().all(has).then(|| tenant.into()).ok_or(Rejection::LacksScope)
    }

    async fn key(&self, id: &str) -> Result<Arc<DecodingKey>, Rejection> {
        let known = || {
            let keys = locked(&self.keys);
            let (_, keys) = keys.as_ref().filter(|it| it.0.elapsed() < MAX_AGE)?;
            // A token need not name its key, if there is only one.
            keys.get(id)
                .or(keys.values().next().filter(|_| id.is_empty() && keys.len() == 1))
                .cloned()
        };
        if let Some(key) = known() {
            return Ok(key);
        }
        let mut attempt = self.attempt.lock().await;
        if attempt.as_ref().is_none_or(|(at, _)| at.elapsed() >= MIN_AGE) {
            let fetched =
                self.fetch().await.map(|keys| *locked(&self.keys) = Some((Instant::now(), keys)));
            let failed =
                |cause| Code::Io.because(format!("cannot fetch the keys at `jwks_url`: {cause}."));
            *attempt = Some((
                Instant::now(),
                fetched.err().map(|error| failed(holdall_web::cause(&*error))),
            ));
        }
        let failure = attempt.as_ref().and_then(|it| it.1.clone());
        known().ok_or(
            failure
                .map_or(Rejection::Invalid("the issuer does not list its key"), Rejection::NoKeys),
        )
    }

    async fn fetch(&self) -> Result<Keys, Box<dyn std::error::Error + Send + Sync>> {
        let request = holdall_web::client()?.get(&self.options.jwks_url).timeout(PATIENCE);
        let (mut response, mut bytes) = (request.send().await?.error_for_status()?, Vec::new());
        while let Some(chunk) = response.chunk().await? {
            bytes.extend(chunk);
            if bytes.len() > MAX_SET_BYTES {
                return Err("the answer is over 1 MiB".into());
            }
        }
        let set: Value = serde_json::from_slice(&bytes)?;
        let usable = |jwk: &Value| {
            let key = DecodingKey::from_jwk(&serde_json::from_value(jwk.clone()).ok()?).ok()?;
            // Anyone who can read a shared secret there could sign with it.
            let is_fit = key.family() != AlgorithmFamily::Hmac && jwk["use"] != "enc";
            is_fit.then(|| (jwk["kid"].as_str().unwrap_or_default().into(), key.into()))
        };
        Ok(set["keys"]
            .as_array()
            .ok_or("the answer has no `keys`")?
            .iter()
            .filter_map(usable)
            .collect())
    }
}

fn cause(kind: &ErrorKind) -> &'static str {
    match kind {
        ErrorKind::ExpiredSignature => "it has expired",
        ErrorKind::ImmatureSignature => "it is not valid yet",
        ErrorKind::InvalidAudience => "it is for another audience",
        ErrorKind::InvalidIssuer => "it is from another issuer",
        ErrorKind::MissingRequiredClaim(_) => "it lacks `exp`, `aud` or `iss`",
        _ => "its signature does not hold",
    }
}
