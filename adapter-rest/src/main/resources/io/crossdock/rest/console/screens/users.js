import { get, query, url } from "../api.js";
import { h, update } from "../dom.js";
import { assignments, lines } from "../format.js";
import { checkOut, create, remove } from "../parts/actions.js";
import { ask, field } from "../parts/forms.js";
import { Screen } from "../parts/screen.js";
import { SettingsForm } from "../parts/settings.js";
import { badge, button, card, empty, faint, Pager, slot, table } from "../parts/widgets.js";
import { may, self } from "../user.js";

/** @import { Role, User } from "../types.js" */

const PAGE = 50;
const ACTIONS = /** @type {const} */ (["send", "receive", "manage"]);

/** @param {string[]} patterns */
const patternList = (patterns) => patterns.map((pattern) => h("p", {}, h("code", {}, pattern)));

/** @param {string} given */
const roleList = (given) => lines(given.replaceAll(",", "\n"));

/** @param {string} label @param {string | undefined} text a regular expression */
const expression = (label, text) => text !== undefined && h("p", {}, faint(`${label} `), h("code", {}, text || "^$"));

/** The fields that only the broker's administrator sets. @param {User | undefined} user */
function namespaceFields(user) {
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
  #search = this.searchBox("Find a user", () => this.#pager.reset());

  build() {
    return { title: "Users and roles", actions: this.#search, content: this.#lists };
  }

  async load() {
    /** @type {[{users: User[], next?: string}, {roles: Role[]}]} */
    const [{ users, next }, { roles }] = await Promise.all([
      get(`/users${query({ match: this.#search.value, after: this.#pager.after, limit: PAGE })}`),
      get("/roles"),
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
                _Actions: (user) => this.#actions("user", user, () => this.#editUser(user.name)),
              },
              anyUser
                ? empty(this.#search.value ? "No user has that in its name." : "No user is stored here.")
                : empty(
                    "There are no users, so anyone who reaches the broker may do anything.",
                    "The first user turns logins on. Give it the role admin.",
                  ),
            ),
          ),
          this.#pager.controls(next),
        ],
        may("administer") && button("New user", () => this.#editUser()),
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
            _Actions: (role) => this.#actions("role", role, () => this.#editRole(role.name)),
          },
          empty(
            "Only admin and monitor exist, which are built in.",
            "A role of your own says where its users may send and receive. ",
          ),
        ),
        may("administer") && button("New role", () => this.#editRole()),
      ),
    );
  }

  /** @param {string} kind @param {User | Role} item @param {() => unknown} edit */
  #actions(kind, { name, source }, edit) {
    if (source !== "api") return faint("from the configuration");
    const consequence = (/** @type {{feeds?: string[]}} */ { feeds = [] }) =>
      `Connections that depend on it are closed.${feeds.length > 0 ? ` These stop filling: ${feeds.join(", ")}.` : ""}`;
    const erase = () => remove(url`/${kind}s/${name}`, `the ${kind} ${name}`, consequence).then(() => this.refresh());
    return may("administer") && [button("Edit", edit), " ", button("Delete", erase, { class: "danger" })];
  }

  /**
   * @param {string} kind @param {Awaited<ReturnType<typeof checkOut>> | undefined} old @param {(HTMLElement | false)[]} fields
   * @param {(values: Record<string, string>) => object} read
   */
  async #edit(kind, old, fields, read) {
    await ask(
      old ? `Edit ${old.current.name}` : `New ${kind}`,
      [!old && field("Name", "name", { required: true }), fields],
      "Save",
      async (values) => {
        const definition = { ...old?.current, ...read(values) };
        await (old ? old.change("PUT", definition) : create(url`/${kind}s/${values.name}`, definition));
        return `Saved the ${kind} ${old?.current.name ?? values.name}.`;
      },
    );
    await this.refresh();
  }

  /** @param {string} [name] */
  async #editUser(name) {
    const old = name === undefined ? undefined : await checkOut(url`/users/${name}`);
    /** @type {User | undefined} */
    const user = old?.current;
    const limits = await SettingsForm.of("users", user);
    return this.#edit(
      "user",
      old,
      [
        field("Password", "password", {
          type: "password",
          autocomplete: "new-password",
          required: !user,
          hint: user && "Leave it empty to keep the one that it has.",
        }),
        field("Roles", "roles", {
          value: user?.roles.join(", ") ?? (self.loginsRequired ? "" : "admin"),
          hint: "With commas between them.",
        }),
        ...(self.administersBroker && self.namespaces.length > 1 ? namespaceFields(user) : []),
        limits.fields([], "Limits, where 0 is none and empty is the broker's"),
      ],
      ({ password, roles, namespace, namespaces, ...rest }) => ({
        ...limits.changes(rest),
        password: password || undefined,
        roles: roleList(roles),
        ...(namespace !== undefined && { namespace }),
        ...(namespaces !== undefined && {
          namespaces: Object.fromEntries(
            Object.entries(assignments(namespaces)).map(([where, held]) => [where, roleList(held)]),
          ),
        }),
      }),
    );
  }

  /** @param {string} [name] */
  async #editRole(name) {
    const old = name === undefined ? undefined : await checkOut(url`/roles/${name}`);
    /** @type {Role | undefined} */
    const role = old?.current;
    return this.#edit(
      "role",
      old,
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
      (values) => Object.fromEntries([...ACTIONS, "deny"].map((key) => [key, lines(values[key])])),
    );
  }
}
