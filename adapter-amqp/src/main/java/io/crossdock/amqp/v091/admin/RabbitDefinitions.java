package io.crossdock.amqp.v091.admin;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.topology.Declaration;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.QueueArguments;
import io.crossdock.amqp.v091.topology.Streams;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Namespace;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.NameRights;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.PolicySpec;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.api.admin.Users;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns what {@code rabbitmqctl export_definitions} writes into a document to import, and notes what it leaves out. */
public final class RabbitDefinitions {
    private static final Set<String> READ = Set.of(
            "vhosts",
            "queues",
            "exchanges",
            "bindings",
            "users",
            "permissions",
            "topic_permissions",
            "parameters",
            "policies");
    private static final Set<String> KNOWN_ARGUMENTS =
            Set.of("x-queue-type", "x-max-age", "x-stream-max-segment-size-bytes");

    private static final Set<String> IGNORED = Set.of("cluster_name", "internal_cluster_id", "cluster_tags");
    private static final Map<String, String> LIMITS =
            Map.of("max-connections", "maxConnections", "max-queues", "maxDestinations");

    private final String target;
    private final List<String> differences = new ArrayList<>();
    private final List<String> omissions = new ArrayList<>();

    /** By the name of the namespace. */
    private final Map<String, Host> hosts = new TreeMap<>();

    private final Map<String, Object> users = new TreeMap<>();

    /** What one virtual host becomes. */
    private static final class Host {
        final String spelling;
        final VirtualHost names;
        final Map<String, Map<String, Object>> sections = new LinkedHashMap<>();
        final Map<String, List<Object>> targets = new TreeMap<>();
        final Map<String, Object> quotas = new TreeMap<>();

        Host(String spelling, String namespace) {
            this.spelling = spelling;
            names = new VirtualHost(namespace, Map.of());
        }

        void put(String section, String name, Map<String, ?> fields) {
            sections.computeIfAbsent(section, unused -> new TreeMap<>()).put(name, fields);
        }

        Set<String> names(String section) {
            return sections.getOrDefault(section, Map.of()).keySet();
        }
    }

    /**
     * Throws a refusal if it is no such file.
     *
     * @param target the namespace that the virtual host / becomes
     */
    public RabbitDefinitions(Map<String, ?> exported, String target) {
        this.target = target;
        Document all = new Document(exported);
        // The virtual host / comes first, so that no other takes the target from it.
        all.items("vhosts").stream()
                .filter(host -> host.text("name", "").equals("/"))
                .forEach(root -> host("/"));
        each(all, "vhosts", this::virtualHost);
        each(all, "queues", this::queue);
        each(all, "exchanges", this::exchange);
        each(all, "bindings", this::binding);
        each(all, "parameters", this::parameter);
        each(all, "policies", policy -> policy(policy, policy, false));
        Map<String, Map<Host, Map<String, Object>>> roles = roles(all);
        each(all, "users", user -> user(user, roles));
        Set<String> listed =
                all.items("users").stream().map(user -> user.text("name", "")).collect(Collectors.toSet());
        roles.keySet().stream()
                .filter(user -> !listed.contains(user))
                .sorted()
                .forEach(user -> omissions.add("permissions " + Text.quote(user) + ": the file has no such user"));
        for (Host host : hosts.values()) {
            host.targets.forEach((source, bound) -> host.put("bindings", source, Map.of("targets", bound)));
        }
        exported.forEach((key, value) -> {
            if (!READ.contains(key) && value instanceof List) {
                each(all, key, item -> {
                    if (!IGNORED.contains(item.text("name", ""))) {
                        throw Refusal.invalid("there is no such thing here");
                    }
                });
            }
        });
    }

    public static boolean looksLikeOne(Map<String, ?> document) {
        return READ.stream().anyMatch(key -> document.get(key) instanceof List);
    }

    /** By namespace, the virtual host that it stands for. */
    public Map<String, String> virtualHosts() {
        Map<String, String> all = new TreeMap<>();
        hosts.forEach((namespace, host) -> all.put(namespace, host.spelling));
        return all;
    }

    /** The document to import within a namespace, whose own sections stand at the top. */
    public Map<String, Object> document(String within) {
        Map<String, Object> document = new LinkedHashMap<>();
        Map<String, Object> others = new TreeMap<>();
        hosts.forEach((name, host) -> {
            Map<String, Object> fields = new LinkedHashMap<>(host.quotas);
            (name.equals(within) ? document : fields).putAll(host.sections);
            if (!name.equals(within) || !fields.isEmpty()) {
                others.put(name, fields);
            }
        });
        if (!users.isEmpty() && !target.equals(within)) {
            others.putIfAbsent(target, Map.of());
        }
        if (!others.isEmpty()) {
            document.put("namespaces", others);
        }
        if (!users.isEmpty()) {
            document.put("users", users);
        }
        return document;
    }

    /** One line for each thing that is taken, and will not behave as it did. */
    public List<String> differences() {
        return differences;
    }

    /** One line for each thing that is not taken. */
    public List<String> omissions() {
        return omissions;
    }

    private void each(Document all, String key, Handler<Document> convert) {
        for (Document item : all.items(key)) {
            try {
                convert.handle(item);
            } catch (Refusal | AmqpError refused) {
                omissions.add(about(key, item) + refused.getMessage());
            }
        }
    }

    private static String about(String key, Document item) {
        String host = item.text("vhost", "/");
        return key + " " + Text.quote(item.text("name", item.text("source", item.text("user", ""))))
                + (host.equals("/") ? "" : " in " + Text.quote(host)) + ": ";
    }

    private Host host(Document item) {
        return host(item.text("vhost", "/"));
    }

    private Host host(String name) {
        String namespace = Namespace.checkName(Objects.requireNonNullElse(VirtualHosts.namespaceOf(name), target));
        Host host = hosts.computeIfAbsent(namespace, unused -> new Host(name, namespace));
        if (!host.spelling.equals(name)) {
            throw Refusal.invalid(
                    "here the virtual host " + Text.quote(name) + " would be the same as " + Text.quote(host.spelling));
        }
        return host;
    }

    private void virtualHost(Document item) {
        Host host = host(item.text("name", "/"));
        Document metadata = new Document(item.table("metadata"));
        String type = item.text("default_queue_type", metadata.text("default_queue_type", ""));
        if (List.of("quorum", "stream").contains(type)) {
            host.quotas.put(NamespaceSettings.DEFAULT_QUEUE_TYPE.key(), type);
        }
    }

    private void parameter(Document parameter) {
        String component = parameter.text("component", "");
        if (component.equals("operator_policy")) {
            policy(parameter, new Document(parameter.table("value")), true);
            return;
        } else if (!component.equals("vhost-limits")) {
            throw Refusal.invalid(Text.quote(component)
                    + " has no equal here; a bridge does the work of a shovel or a federation link");
        }
        limits(about("parameters", parameter), parameter.table("value"), host(parameter).quotas);
    }

    private void policy(Document item, Document fields, boolean operator) {
        PolicySpec policy = RabbitPolicy.parse(item.text("name", ""), operator, fields);
        host(item).put(new PolicySection(operator).key(), policy.name(), RabbitPolicy.fields(policy));
        List<String> inert = RabbitPolicy.of(policy).keysWithoutEffect();
        if (!inert.isEmpty()) {
            differences.add(about("policies", item) + "no effect here: " + String.join(", ", inert));
        }
    }

    /** A negative limit is none. Zero allows nothing there, and would mean no limit here. */
    private void limits(String about, Map<String, @Nullable Object> given, Map<String, Object> into) {
        given.forEach((limit, value) -> {
            if (LIMITS.containsKey(limit) && value instanceof Number number && number.longValue() != 0) {
                into.put(LIMITS.get(limit), Math.max(0, number.longValue()));
            } else {
                differences.add(about + "the limit " + Text.quote(limit + "=" + value) + " does not hold here");
            }
        });
    }

    private static void requireDurable(Document item) {
        if (!item.flag("durable", true)) {
            throw Refusal.invalid("it is not durable, so its client declares it");
        }
    }

    private void queue(Document queue) {
        requireDurable(queue);
        Host host = host(queue);
        String name = queue.text("name", "");
        Map<String, @Nullable Object> given = queue.table("arguments");
        if (queue.fields().get("type") != null) {
            given.putIfAbsent("x-queue-type", queue.text("type", ""));
        } else if (!queue.flag("auto_delete", false)
                && host.quotas.containsKey(NamespaceSettings.DEFAULT_QUEUE_TYPE.key())) {
            given.putIfAbsent("x-queue-type", host.quotas.get(NamespaceSettings.DEFAULT_QUEUE_TYPE.key()));
        }
        Arguments arguments = new Arguments(given);
        if (name.startsWith("mqtt-subscription-") || name.startsWith("federation: ")) {
            throw Refusal.invalid("it belongs to a plug-in, and nothing here would consume it");
        } else if (name.startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.invalid("names that start with $ are the broker's own");
        }
        if (QueueArguments.type(arguments).equals("stream")) {
            Declaration declared = new Declaration(true, false, FieldTable.encode(given));
            LogSpec stream = Streams.spec(new Address.Log(name).name(), arguments, declared);
            host.put("logs", name, new TreeMap<>(stream.settings().values()));

        } else {
            Map<String, Object> fields =
                    new TreeMap<>(new QueueArguments(arguments).all(true).values());
            Declaration declared = new Declaration(true, queue.flag("auto_delete", false), FieldTable.encode(given));
            fields.put("declaredAs", declared.attribute());
            host.put("queues", name, fields);
        }
        given.keySet().stream()
                .filter(key -> !QueueArguments.COMPARED.contains(key) && !KNOWN_ARGUMENTS.contains(key))
                .forEach(key -> differences.add(
                        about("queues", queue) + "the argument " + Text.quote(key) + " has no effect here"));
    }

    private void exchange(Document exchange) {
        requireDurable(exchange);
        Host host = host(exchange);
        String name = exchange.text("name", "");
        if (!name.isEmpty() && !name.startsWith("amq.")) {
            Declaration declared = new Declaration(
                    true, exchange.flag("auto_delete", false), FieldTable.encode(exchange.table("arguments")));
            ExchangeSpec spec = ExchangeMethods.spec(
                    host.names, name, exchange.text("type", "direct"), exchange.flag("internal", false), declared);
            host.put("exchanges", name, ExchangeSections.fields(spec, exchange.table("arguments")));
        }
    }

    private void binding(Document binding) {
        Host host = host(binding);
        String source = binding.text("source", "");
        String destination = binding.text("destination", "");

        String kind = binding.text("destination_type", "queue").equals("exchange")
                ? "exchange"
                : host.names("logs").contains(destination) ? "log" : "queue";
        boolean hasSource = source.startsWith("amq.") || host.names("exchanges").contains(source);
        if (!hasSource
                || !(host.names(kind + "s").contains(destination)
                        || (kind.equals("exchange") && destination.startsWith("amq.")))) {
            throw Refusal.invalid("it leads to " + Text.quote(destination) + ", and one of its ends was not taken");
        }
        var bound = host.targets.computeIfAbsent(source, unused -> new ArrayList<>());
        String key = binding.text("routing_key", "");
        bound.add(Map.of("to", kind + "://" + destination, "key", key, "arguments", binding.table("arguments")));
    }

    /** By user and virtual host, the fields of a role. A user gets none where a rule that would narrow it cannot be read. */
    private Map<String, Map<Host, Map<String, Object>>> roles(Document all) {
        Map<List<Object>, Map<String, NameRights.Keys>> keys = new HashMap<>();
        Set<List<Object>> unreadable = new HashSet<>();
        each(all, "topic_permissions", rule -> {
            List<Object> whose = List.of(rule.text("user", ""), host(rule));
            try {
                keys.computeIfAbsent(whose, unused -> new HashMap<>())
                        .put(rule.text("exchange", ""), RabbitUsers.keys(rule, rule.text("vhost", "/")));
            } catch (Refusal mistake) {
                unreadable.add(whose);
                throw mistake;
            }
        });
        Map<String, Map<Host, Map<String, Object>>> roles = new HashMap<>();
        each(all, "permissions", rule -> {
            List<Object> whose = List.of(rule.text("user", ""), host(rule));
            if (unreadable.contains(whose)) {
                throw Refusal.invalid("without its topic permission it would grant more than it did");
            }
            NameRights rights = RabbitUsers.rights(rule, keys.getOrDefault(whose, Map.of()));
            roles.computeIfAbsent(rule.text("user", ""), unused -> new LinkedHashMap<>())
                    .put(host(rule), rights.fields());
        });
        return roles;
    }

    private void user(Document user, Map<String, Map<Host, Map<String, Object>>> roles) {
        String name = RabbitUsers.checkName(user.text("name", ""));
        if (name.equals("guest")) {
            throw Refusal.invalid("RabbitMQ keeps it to localhost, which cannot be done here");
        }
        // With its namespace stated, a client that asks for / is let in only if the user has a role there.
        Map<String, Object> fields = new TreeMap<>(Map.of("namespace", target));
        password(user, fields);
        limits(about("users", user), user.table("limits"), fields);
        List<String> tags = RabbitUsers.tags(user);
        noteTags(user, tags);
        if (!tags.isEmpty()) {
            fields.put(UserSettings.TAGS.key(), String.join(",", tags));
        }
        // In default a built-in role covers the broker. Under another target it must cover only what is imported.
        List<String> builtIn = RabbitUsers.rolesFor(tags);
        Map<String, List<String>> held = new TreeMap<>(Map.of(target, new ArrayList<>(builtIn)));
        if (!builtIn.isEmpty() && !target.equals(Namespace.DEFAULT)) {
            hosts.keySet().stream()
                    .filter(namespace -> !namespace.equals(Namespace.DEFAULT))
                    .forEach(namespace -> held.put(namespace, new ArrayList<>(builtIn)));
        }
        roles.getOrDefault(name, Map.of()).forEach((host, role) -> {
            host.put("roles", RabbitUsers.roleOf(name), role);
            held.computeIfAbsent(host.names.namespace(), unused -> new ArrayList<>())
                    .add(RabbitUsers.roleOf(name));
        });
        fields.put("roles", held.remove(target));
        if (!held.isEmpty()) {
            fields.put("namespaces", held);
        }
        users.put(name, fields);
    }

    private void noteTags(Document user, List<String> tags) {
        String about = about("users", user);
        if (tags.contains(RabbitUsers.ADMINISTRATOR)) {
            differences.add(about + "an administrator may do anything, without first giving itself the permission");
        } else if (tags.contains("policymaker")) {
            differences.add(about + "the tag policymaker grants nothing, since policies take the role admin");
        }
        if (tags.contains("impersonator")) {
            differences.add(about + "the tag impersonator grants nothing");
        }
    }

    private void password(Document user, Map<String, Object> fields) {
        try {
            Users.Password password = RabbitUsers.password(user);
            if (password != null) {
                fields.put(password.hashed() ? "passwordHash" : "password", password.text());
            }
        } catch (Refusal unusable) {
            differences.add(about("users", user) + unusable.detail() + ", so set its password anew");
        }
    }
}
