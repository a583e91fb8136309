// Gives OpenCode's agent the project's settled decisions, and sends it back once with the findings on its work.
import { exec } from "node:child_process";

// Shared, because OpenCode may set one plugin up several times in one process.
const contexts = new Map(); // by session; read once, so that the model's prompt cache stays valid
const turns = new Map(); // by session: the agent and model of a turn that is still to be checked
const subAgents = new Set();
const sentBack = new Set();

// The command's output. Empty on any error, so that the agent goes on.
function outputOf(command, cwd, input = "") {
  return new Promise((resolve) => {
    const child = exec(command, { cwd, timeout: 600_000 }, (error, stdout) => resolve(error ? "" : stdout.trim()));
    child.stdin.on("error", () => {});
    child.stdin.end(input);
  });
}

export const Declog = async ({ client, directory }) => {
  const checks = new Set();
  let isClosing = false;

  async function check(id, turn) {
    const input = JSON.stringify({ session_id: id, cwd: directory });
    const reply = await outputOf("declog hook stop --host opencode", directory, input);
    if (!reply) return;
    sentBack.add(id);
    const request = { path: { id }, body: { ...turn, parts: [{ type: "text", text: JSON.parse(reply).reason }] } };
    await (isClosing ? client.session.prompt(request) : client.session.promptAsync(request));
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!contexts.has(sessionID)) contexts.set(sessionID, outputOf("declog context", directory));
      const context = await contexts.get(sessionID);
      if (context) system.push(context);
    },

    "chat.message": async ({ sessionID }, { message }) => {
      const isOurs = sentBack.delete(sessionID);
      if (!isOurs) turns.set(sessionID, { agent: message.agent, model: message.model });
    },

    event: async ({ event: { type, properties } }) => {
      const id = properties.sessionID;
      if (type === "session.updated" && properties.info.parentID) {
        subAgents.add(properties.info.id);
      } else if (type === "session.error") {
        turns.delete(id); // interrupted, or failed
      } else if (type === "session.idle" && turns.has(id) && !subAgents.has(id)) {
        const running = check(id, turns.get(id)).catch(() => {});
        turns.delete(id);
        checks.add(running);
        await running;
        checks.delete(running);
      } else if (type === "permission.asked" && isClosing) {
        // Nobody is left to answer, and the agent would wait for ever.
        const path = { id, permissionID: properties.id };
        await client.postSessionIdPermissionsPermissionId({ path, body: { response: "reject" } });
      }
    },

    // `opencode run` closes as soon as the session is idle, and waits only for this.
    dispose: async () => {
      isClosing = true;
      await Promise.all(checks);
      isClosing = false;
    },
  };
};
