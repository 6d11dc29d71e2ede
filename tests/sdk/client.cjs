// A client on the official TypeScript SDK: client.cjs legacy|modern COMMAND... It prints what it could list and call.
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function main(era, command, ...args) {
  const versionNegotiation = { mode: era === "modern" ? { pin: "2026-07-28" } : "legacy" };
  const client = new Client({ name: "agent", version: "1.0.0" }, { versionNegotiation });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const call = (name) => client.callTool({ name, arguments: { path: "a.md" } }).then((result) => result.content[0].text, () => null);
  const look = async () => ({
    tools: (await client.listTools()).tools.map((tool) => tool.name),
    read: await call("read"),
    search: await call("search"),
  });
  const before = await look();
  await call("mutate");
  console.log(JSON.stringify({ instructions: client.getInstructions(), before, after: await look() }));
  await client.close();
}

main(...process.argv.slice(2));
