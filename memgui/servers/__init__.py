"""The MCP server and the HTTP API. Each parses, calls one operation and words the result."""
