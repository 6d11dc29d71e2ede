//! A server on the official Rust SDK: `rmcp-server stdio|http`. Over HTTP it prints its URL.

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt as _,
    model::{
        ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
        ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
    transport::streamable_http_server::{StreamableHttpService, session::local::LocalSessionManager},
};
use serde_json::{Value, json};

type Page = Option<PaginatedRequestParams>;
type Context = RequestContext<RoleServer>;

#[derive(Clone)]
struct Notes;

fn only<T: serde::de::DeserializeOwned>(item: Value) -> Vec<T> {
    vec![serde_json::from_value(item).expect("a valid item")]
}

impl ServerHandler for Notes {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_prompts().enable_resources().build();
        ServerConfig::new(capabilities).with_instructions("Search before you read.")
    }

    async fn list_tools(&self, _: Page, _: Context) -> Result<ListToolsResult, ErrorData> {
        let tool = json!({"name": "search", "description": "Finds notes.", "inputSchema": {"type": "object"}});
        Ok(ListToolsResult::with_all_items(only(tool)))
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(only(json!({"name": "summarise"}))))
    }

    async fn list_resources(&self, _: Page, _: Context) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(only(json!({"uri": "note://index", "name": "index"}))))
    }

    async fn list_resource_templates(&self, _: Page, _: Context) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template = json!({"uriTemplate": "note://pages/{id}", "name": "page"});
        Ok(ListResourceTemplatesResult::with_all_items(only(template)))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::args().any(|argument| argument == "stdio") {
        Notes.serve(rmcp::transport::stdio()).await?.waiting().await?;
        return Ok(());
    }
    let service: StreamableHttpService<Notes, LocalSessionManager> =
        StreamableHttpService::new(|| Ok(Notes), Default::default(), Default::default());
    let port = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}/mcp", port.local_addr()?);
    Ok(axum::serve(port, axum::Router::new().route_service("/mcp", service)).await?)
}
