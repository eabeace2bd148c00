import { get, query, send, url } from "../api.js";
import { h, update } from "../dom.js";
import { assignments, lines } from "../format.js";
import { create } from "../parts/actions.js";
import { ask, confirm, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { badge, button, card, empty, faint, Pager, slot, table } from "../parts/widgets.js";

/** @import { Role, Self, User } from "../types.js" */

const PAGE = 50;
const ACTIONS = /** @type {const} */ (["send", "receive", "manage"]);

/** @param {string[]} patterns */
const patternList = (patterns) => patterns.map((pattern) => h("p", {}, h("code", {}, pattern)));

/** @param {string} given */
const roleList = (given) => lines(given.replaceAll(",", "\n"));

/** @param {string} label @param {string | undefined} text a regular expression */
const expression = (label, text) => text !== undefined && h("p", {}, faint(`${label} `), h("code", {}, text || "^$"));

/** The fields that only the broker's administrator sets. @param {User | undefined} user @param {Self} self */
function namespaceFields(user, self) {
  const elsewhere = Object.entries(user?.namespaces ?? {}).map(([name, roles]) => `${name}=${roles.join(", ")}`);
  return [
    self.namespace === "default" &&
      field("Namespace", "namespace", {
        options: ["", ...self.namespaces],
        value: user?.namespace,
        hint: "Its roles hold there. With none they hold in default, and its listener picks the namespace.",
      }),
    field("Roles in other namespaces", "namespaces", {
      rows: 2,
      value: elsewhere.join("\n"),
      placeholder: "shop=worker, monitor",
    }),
  ];
}

export class Users extends Screen {
  #lists = slot();
  #pager = new Pager(() => this.refresh());

  build() {
    return { title: "Users and roles", content: this.#lists };
  }

  async load() {
    /** @type {[{users: User[], next?: string}, {roles: Role[]}, Self]} */
    const [{ users, next }, { roles }, self] = await Promise.all([
      get(`/users${query({ after: this.#pager.after, limit: PAGE })}`),
      get("/roles"),
      get("/self"),
    ]);
    const anyUser = self.loginsRequired;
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
                ...(self.namespaces.length > 1 && { Namespace: (user) => user.namespace ?? faint("–") }),
                Roles: (user) => [
                  ...user.roles.map((role) => [badge("accent", role), " "]),
                  ...Object.entries(user.namespaces ?? {}).flatMap(([name, held]) =>
                    held.map((role) => [badge("plain", `${name}: ${role}`), " "]),
                  ),
                ],
                "#Connections": (user) => user.connections,
                _Actions: (user) => this.#actions("user", user, () => this.#editUser(self, user)),
              },
              anyUser
                ? empty("No user is stored here.", "Make one with New user.")
                : empty(
                    "There are no users, so anyone who reaches the broker may do anything.",
                    "The first user turns logins on. Give it the role admin.",
                  ),
            ),
          ),
          this.#pager.controls(next),
        ],
        button("New user", () => this.#editUser(self, undefined, anyUser ? "" : "admin")),
      ),
      card(
        "Roles",
        table(
          roles,
          {
            Name: (role) => role.name,
            Send: (role) => [patternList(role.send), expression("write", role.write)],
            Receive: (role) => [patternList(role.receive), expression("read", role.read)],
            Manage: (role) => [patternList(role.manage), expression("configure", role.configure)],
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

  /** @param {string} kind @param {User | Role | undefined} old @param {(HTMLElement | false)[]} fields @param {(values: Record<string, string>) => object} read */
  async #edit(kind, old, fields, read) {
    await ask(
      old ? `Edit ${old.name}` : `New ${kind}`,
      [!old && field("Name", "name", { required: true }), fields],
      "Save",
      async (values) => {
        const name = old?.name ?? values.name;
        const path = url`/${kind}s/${name}`;
        // What the form does not show is read again, so that an edit neither undoes a change nor revives the deleted.
        await (old ? send("PUT", path, { ...(await get(path)), ...read(values) }) : create(path, read(values)));
        return `Saved the ${kind} ${name}.`;
      },
    );
    await this.refresh();
  }

  /** @param {Self} self @param {User} [user] @param {string} [suggestedRoles] */
  #editUser(self, user, suggestedRoles) {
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
        ...(self.administersBroker && self.namespaces.length > 1 ? namespaceFields(user, self) : []),
      ],
      ({ password, roles, namespace, namespaces }) => ({
        password: password || undefined,
        roles: roleList(roles),
        ...(namespace !== undefined && { namespace }),
        ...(namespaces !== undefined && {
          namespaces: Object.fromEntries(
            Object.entries(assignments(namespaces)).map(([name, held]) => [name, roleList(held)]),
          ),
        }),
      }),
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
