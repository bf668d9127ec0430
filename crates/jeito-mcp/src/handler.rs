//! The protocol's methods, each handed to a blocking function.

use std::sync::Arc;

use jeito_core::Reason;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode,
    GetPromptRequestParams, GetPromptResponse, GetSkillRequestParams, GetSkillResult, Implementation,
    ListPromptsResult, ListResourcesResult, ListSkillsResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceDirectoryRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ServerCapabilities, ServerConfig, SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Semaphore;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::notices::{Feed, MOST_SUBSCRIPTIONS, Subscriptions};
use crate::shelf::Shelf;
use crate::{Server, extension, prompts, tools};

const INSTRUCTIONS: &str = "This server has skills: instructions for particular kinds of task. The description of its tool \
    load_skill lists them, and search_skills finds more. When a request fits a skill, load it before anything else. \
    Read its files with read_skill_file.";

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

/// One session, or under the newest revision over HTTP, one request.
pub(crate) struct Handler {
    server: Server,
    subscriptions: Arc<Subscriptions>,
    ended: CancellationToken,
    _end_on_drop: DropGuard,
}

/// A result that may be fetched again at any time, and that no shared cache may keep.
macro_rules! uncached {
    ($result:expr) => {{
        let mut result = $result;
        (result.ttl_ms, result.cache_scope) = (Some(0), Some(CacheScope::Private));
        result
    }};
}

macro_rules! paged {
    ($kind:ty, $page:expr) => {{
        let (items, cursor) = $page;
        let mut result = uncached!(<$kind>::with_all_items(items));
        result.next_cursor = cursor;
        Ok(result)
    }};
}

impl Handler {
    pub(crate) fn new(server: Server) -> Self {
        let ended = server.stopping.child_token();
        Self { server, subscriptions: Arc::default(), _end_on_drop: ended.clone().drop_guard(), ended }
    }

    async fn work<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Shelf) -> Result<T, Reason> + Send + 'static,
    ) -> Answer<T> {
        self.work_in(&self.server.readers, job).await
    }

    /// Waits for a place in `lane`. A panic fails this request alone.
    async fn work_in<T: Send + 'static>(
        &self,
        lane: &Arc<Semaphore>,
        job: impl FnOnce(&Shelf) -> Result<T, Reason> + Send + 'static,
    ) -> Answer<T> {
        let (skills, place) = (self.server.shelf.clone(), lane.clone().acquire_owned().await);
        let outcome = tokio::task::spawn_blocking(move || {
            let _place = place;
            job(&skills)
        });
        let outcome = outcome
            .await
            .map_err(|error| ErrorData::internal_error(format!("{error}; please report this"), None))?;
        outcome.map_err(|reason| {
            ErrorData::invalid_params(reason.to_string(), Some(serde_json::json!({ "rule": reason.rule })))
        })
    }

    /// What may run a command has a lane of its own, so that slow scripts never hold up reading.
    fn lane(&self, may_run: bool) -> &Arc<Semaphore> {
        if may_run && self.server.shelf.sandbox.is_some() {
            &self.server.runners
        } else {
            &self.server.readers
        }
    }
}

fn cursor(request: Option<PaginatedRequestParams>) -> Option<String> {
    request?.cursor
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_resources_subscribe()
            .enable_skills_with_directory_read();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("jeito", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_skills(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListSkillsResult> {
        paged!(
            ListSkillsResult,
            self.work(|shelf| extension::list(&*shelf.current()?, cursor(request).as_deref())).await?
        )
    }

    async fn get_skill(&self, request: GetSkillRequestParams, _: Context) -> Answer<GetSkillResult> {
        let entry = self.work(move |shelf| extension::get(&*shelf.current()?, &request.uri)).await?;
        Ok(uncached!(GetSkillResult::new(entry)))
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        let page =
            self.work(|shelf| extension::list_resources(&*shelf.current()?, cursor(request).as_deref()));
        paged!(ListResourcesResult, page.await?)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        let contents = self.work(move |shelf| extension::read(&*shelf.current()?, &request.uri)).await?;
        Ok(uncached!(ReadResourceResult::new(vec![contents])).into())
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        let page = self.work(move |shelf| {
            extension::read_directory(&*shelf.current()?, &request.uri, request.cursor.as_deref())
        });
        paged!(ListResourcesResult, page.await?)
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListPromptsResult> {
        paged!(
            ListPromptsResult,
            self.work(|shelf| prompts::list(&*shelf.current()?, cursor(request).as_deref())).await?
        )
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Answer<GetPromptResponse> {
        let job =
            move |shelf: &Shelf| prompts::get(shelf, &request.name, &request.arguments.unwrap_or_default());
        Ok(self.work_in(self.lane(true), job).await?.into())
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListToolsResult> {
        if cursor(request).is_some() {
            return Err(ErrorData::invalid_params(
                "the tools have one page; list them without a cursor",
                None,
            ));
        }
        let client = context.client_info().map(|client| client.name.clone());
        paged!(ListToolsResult, (self.work(move |shelf| tools::list(shelf, client.as_deref())).await?, None))
    }

    async fn call_tool(&self, request: CallToolRequestParams, _: Context) -> Answer<CallToolResponse> {
        if !tools::exists(&self.server.shelf, &request.name) {
            return Err(ErrorData::invalid_params(
                format!("there is no tool `{}`; list the tools", request.name),
                None,
            ));
        }
        let lane = self.lane([tools::LOAD, tools::RUN].contains(&&*request.name));
        let job = move |shelf: &Shelf| {
            Ok(tools::call(shelf, &request.name, &request.arguments.unwrap_or_default()))
        };
        Ok(self.work_in(lane, job).await?.into())
    }

    /// The SDK also sends a known method here if its parameters do not fit.
    async fn on_custom_request(&self, request: CustomRequest, _: Context) -> Answer<CustomResult> {
        let needed = match request.method.as_str() {
            "prompts/get" | "tools/call" => "name",
            "skills/get"
            | "resources/read"
            | "resources/directory/read"
            | "resources/subscribe"
            | "resources/unsubscribe" => "uri",
            other => {
                return Err(ErrorData::new(
                    ErrorCode::METHOD_NOT_FOUND,
                    format!("there is no method `{other}`"),
                    None,
                ));
            }
        };
        let message =
            format!("the parameters do not fit `{}`, which needs `{needed}` as text", request.method);
        Err(ErrorData::invalid_params(message, None))
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut accepted = requested.clone();
        if let Some(uris) = &mut accepted.resource_subscriptions {
            uris.truncate(MOST_SUBSCRIPTIONS);
        }
        Some(accepted)
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let subscriptions = Arc::<Subscriptions>::default();
        let mut feed = Feed::new(self.server.shelf.clone(), subscriptions.clone());
        let uris = context.accepted().resource_subscriptions.clone().unwrap_or_default();
        self.work(move |shelf| uris.into_iter().try_for_each(|uri| subscriptions.add(uri, shelf))).await?;
        loop {
            let notices = tokio::select! {
                notices = feed.next() => notices,
                () = context.cancelled() => return Ok(()),
                () = self.ended.cancelled() => return Ok(()),
            };
            for notice in notices {
                // The sink refuses the kinds that the client did not ask for.
                _ = context.sink().send(notice).await;
            }
        }
    }

    /// Before 2026-07-28, a session gets every notice without asking.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut feed = Feed::new(self.server.shelf.clone(), self.subscriptions.clone());
        let forward = async move {
            loop {
                for notice in feed.next().await {
                    _ = context.peer.send_notification(notice).await;
                }
            }
        };
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(forward));
    }

    async fn subscribe(&self, request: SubscribeRequestParams, _: Context) -> Answer<()> {
        let subscriptions = self.subscriptions.clone();
        self.work(move |shelf| subscriptions.add(request.uri, shelf)).await
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Answer<()> {
        let subscriptions = self.subscriptions.clone();
        self.work(move |_| {
            subscriptions.remove(&request.uri);
            Ok(())
        })
        .await
    }
}
