import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { lines } from "../format.js";
import { create } from "../parts/actions.js";
import { ask, confirm, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, empty, faint, Pager, slot, table } from "../parts/widgets.js";

/** @import { Role, User } from "../types.js" */

const PAGE = 50;
const ACTIONS = /** @type {const} */ (["send", "receive", "manage"]);

/** @param {string[]} patterns */
const patternList = (patterns) => patterns.map((pattern) => h("p", {}, h("code", {}, pattern)));

export class Users extends Screen {
  #lists = slot();
  #pager = new Pager(() => this.refresh());

  build() {
    return { title: "Users and roles", content: this.#lists };
  }

  async load() {
    /** @type {[{users: User[], next?: string}, {roles: Role[]}]} */
    const [{ users, next }, { roles }] = await Promise.all([
      get(`/users${query({ after: this.#pager.after, limit: PAGE })}`),
      get("/roles"),
    ]);
    update(
      this.#lists,
      card(
        "Users",
        [
          h(
            "div",
            {},
            table(
              users,
              {
                Name: (user) => user.name,
                Roles: (user) => user.roles.map((role) => [badge("accent", role), " "]),
                "#Connections": (user) => user.connections,
                _Actions: (user) => this.#actions("user", user, () => this.#editUser(user)),
              },
              empty(
                "There are no users, so anyone who reaches the broker may do anything.",
                "The first user turns logins on. Give it the role admin.",
              ),
            ),
          ),
          this.#pager.controls(next),
        ],
        button("New user", () => this.#editUser(undefined, users.length ? "" : "admin")),
      ),
      card(
        "Roles",
        table(
          roles,
          {
            Name: (role) => role.name,
            Send: (role) => patternList(role.send),
            Receive: (role) => patternList(role.receive),
            Manage: (role) => patternList(role.manage),
            Deny: (role) => patternList(role.deny ?? []),
            _Actions: (role) => this.#actions("role", role, () => this.#editRole(role)),
          },
          empty(
            "Only admin and monitor exist, which are built in.",
            "A role of your own says where its users may send and receive. Make one with New role.",
          ),
        ),
        button("New role", () => this.#editRole()),
      ),
    );
  }

  /** @param {string} kind @param {User | Role} item @param {() => unknown} edit */
  #actions(kind, { name, source }, edit) {
    if (source !== "api") return faint("from the configuration");
    const remove = async () => {
      const path = url`/${kind}s/${name}`;
      /** @type {{feeds?: string[]}} */
      const { feeds = [] } = await get(path);
      const stopping = feeds.length > 0 ? ` These stop filling: ${feeds.join(", ")}.` : "";
      await confirm(
        `Delete the ${kind} ${name}?`,
        `Connections that depend on it are closed.${stopping}`,
        "Delete",
        () => send("DELETE", stopping ? `${path}?force=true` : path).then(() => `Deleted the ${kind} ${name}.`),
      );
      await this.refresh();
    };
    return [button("Edit", edit), " ", button("Delete", remove, { class: "danger" })];
  }

  /** @param {string} kind @param {User | Role | undefined} old @param {HTMLElement[]} fields @param {(values: Record<string, string>) => object} read */
  async #edit(kind, old, fields, read) {
    await ask(
      old ? `Edit ${old.name}` : `New ${kind}`,
      [!old && field("Name", "name", { required: true }), fields],
      "Save",
      async (values) => {
        const name = old?.name ?? values.name;
        await (old
          ? send("PUT", url`/${kind}s/${name}`, { ...old, ...read(values) })
          : create(url`/${kind}s/${name}`, read(values)));
        return `Saved the ${kind} ${name}.`;
      },
    );
    await this.refresh();
  }

  /** @param {User} [user] @param {string} [suggestedRoles] */
  #editUser(user, suggestedRoles) {
    return this.#edit(
      "user",
      user,
      [
        field("Password", "password", {
          type: "password",
          autocomplete: "new-password",
          required: !user,
          hint: user && "Leave it empty to keep the one that it has.",
        }),
        field("Roles", "roles", { value: user?.roles.join(", ") ?? suggestedRoles, hint: "With commas between them." }),
      ],
      ({ password, roles }) => ({ password: password || undefined, roles: lines(roles.replaceAll(",", "\n")) }),
    );
  }

  /** @param {Role} [role] */
  #editRole(role) {
    return this.#edit(
      "role",
      role,
      [
        ...ACTIONS.map((action) =>
          field(`May ${action}`, action, {
            rows: 2,
            value: role?.[action].join("\n"),
            placeholder: "topic://sensors/#\nqueue://jobs.*",
          }),
        ),
        field("May not", "deny", {
          rows: 2,
          value: role?.deny?.join("\n"),
          placeholder: "receive topic://sensors/private/#",
          hint: "A denial outweighs the grants of all roles but admin.",
        }),
      ],
      (values) => Object.fromEntries([...ACTIONS, "deny"].map((name) => [name, lines(values[name])])),
    );
  }
}
