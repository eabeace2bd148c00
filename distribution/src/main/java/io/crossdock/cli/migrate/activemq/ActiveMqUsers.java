package io.crossdock.cli.migrate.activemq;

import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.TextFile;
import io.crossdock.cli.shell.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the users of the simple and the JAAS plug-in into users, and each group of the authorization map into a role. */
final class ActiveMqUsers {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^}]*)}");
    private static final Map<String, String> RIGHTS = Map.of("read", "receive", "write", "send", "admin", "manage");
    private static final String EVERYONE = "*";

    /** Null for a user who logs in without a password. */
    private record Login(String name, @Nullable String password, List<String> groups) {}

    private final Plan plan;
    private final Path file;
    private final QueueNames queues;
    private final List<Login> logins = new ArrayList<>();

    ActiveMqUsers(Plan plan, Path file, QueueNames queues) {
        this.plan = plan;
        this.file = file;
        this.queues = queues;
    }

    void read(Element broker) {
        broker.all("simpleAuthenticationPlugin").forEach(this::readSimple);
        broker.all("jaasAuthenticationPlugin").forEach(this::readJaas);
        if (logins.isEmpty()) {
            plan.differs(
                    "no user comes, and the broker here " + (plan.loginsOn ? "asks for logins" : "lets any client in"));
            return;
        }
        boolean authorizes = broker.all("authorizationPlugin").findAny().isPresent();
        List<String> all = List.of("queue://*", "topic://#");
        Map<String, Map<String, Set<String>>> groups = authorizes
                ? groups(broker)
                : Map.of(
                        EVERYONE,
                        Map.of(
                                "send",
                                new TreeSet<>(all),
                                "receive",
                                new TreeSet<>(all),
                                "manage",
                                new TreeSet<>(all)));
        groups.forEach((group, rights) -> {
            Map<String, List<String>> role = new TreeMap<>();
            rights.forEach((right, patterns) -> role.put(right, List.copyOf(patterns)));
            plan.define(Plan.ROLES, roleOf(group), role);
        });
        for (Login login : logins) {
            List<String> roles = Stream.concat(login.groups().stream(), Stream.of(EVERYONE))
                    .filter(groups::containsKey)
                    .map(ActiveMqUsers::roleOf)
                    .distinct()
                    .toList();
            plan.user(login.name(), roles, login.password() == null ? Map.of() : Map.of("password", login.password()));
            if (roles.isEmpty()) {
                plan.differs("the user " + Text.quote(login.name()) + " has no right, and so cannot connect");
            }
        }
        if (authorizes) {
            plan.differs(
                    "with autoCreate on, a right to send or to read also creates the queue, which in ActiveMQ takes admin");
        }
    }

    private static String roleOf(String group) {
        return group.equals(EVERYONE) ? "activemq.everyone" : "activemq-" + group;
    }

    private void readSimple(Element plugin) {
        plugin.all("authenticationUser")
                .forEach(user -> add(
                        user,
                        resolve(user, user.get("username")),
                        resolve(user, user.attributes().getOrDefault("password", "")),
                        user.list("groups")));
        if (plugin.get("anonymousAccessAllowed").equals("true")) {
            logins.add(new Login(
                    UserSpec.ANONYMOUS,
                    null,
                    List.of(plugin.attributes().getOrDefault("anonymousGroup", "anonymous"))));
            plan.differs(
                    "anonymousAccessAllowed: a client with no login gets that group's rights on every port and protocol");
        }
    }

    private void readJaas(Element plugin) {
        Path config = file.resolveSibling("login.config");
        String entry = Files.exists(config)
                ? jaasEntry(config, plugin.attributes().getOrDefault("configuration", "activemq-domain"))
                : "PropertiesLoginModule";
        if (!entry.contains("PropertiesLoginModule")) {
            plan.cannotCome(
                    plugin.place() + ": its JAAS logins are not from property files; for a directory, set ldap.urls");
            return;
        }
        Map<String, String> groups = properties(plugin, jaasFile(entry, "group", "groups.properties"));
        properties(plugin, jaasFile(entry, "user", "users.properties"))
                .forEach((user, password) -> add(
                        plugin,
                        user,
                        password,
                        groups.keySet().stream()
                                .filter(group -> List.of(groups.getOrDefault(group, "")
                                                .strip()
                                                .split("\\s*,\\s*"))
                                        .contains(user))
                                .toList()));
    }

    private static String jaasEntry(Path config, String name) {
        String text =
                String.join("\n", TextFile.read(config).lines()).replaceAll("(?s)/\\*.*?\\*/|(?m:^\\s*//[^\n]*)", "");
        Matcher entry = Pattern.compile(
                        "(?:^|[\\s;])\"?" + Pattern.quote(name) + "\"?\\s*\\{(.*?)}\\s*;", Pattern.DOTALL)
                .matcher(text);
        return entry.find() ? entry.group(1) : "";
    }

    private static String jaasFile(String entry, String option, String usual) {
        Matcher named = Pattern.compile("jaas\\.properties\\." + option + "\\s*=\\s*\"([^\"]*/)?([^\"]+)\"")
                .matcher(entry);
        return named.find() ? named.group(2) : usual;
    }

    private void add(Element where, String name, String password, List<String> groups) {
        if (PLACEHOLDER.matcher(name).find()) {
            plan.cannotCome(
                    where.place() + ": a user's name is a placeholder that credentials.properties does not fill");
        } else if (name.equals(UserSpec.ANONYMOUS)
                || logins.stream().anyMatch(login -> login.name().equals(name))) {
            plan.cannotCome(where.place() + ": the user name " + Text.quote(name)
                    + " is given twice, or has another meaning here");
        } else if (password.isEmpty()
                || password.startsWith("ENC(")
                || PLACEHOLDER.matcher(password).find()) {
            plan.cannotCome(where.place() + ": the password of " + Text.quote(name)
                    + " is empty, encrypted or a placeholder, so set it anew here");
            logins.add(new Login(name, null, groups));
        } else {
            logins.add(new Login(name, password, groups));
        }
    }

    /** A placeholder that is left must not become a password, which anyone could read in the file. */
    private String resolve(Element where, String text) {
        return PLACEHOLDER
                .matcher(text)
                .replaceAll(placeholder -> Matcher.quoteReplacement(properties(where, "credentials.properties")
                        .getOrDefault(placeholder.group(1), placeholder.group())));
    }

    private Map<String, String> properties(Element where, String name) {
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(file.resolveSibling(name))) {
            properties.load(in);
        } catch (IOException | IllegalArgumentException e) {
            throw Failure.usage(where.place() + ": cannot read " + name + " beside it: "
                    + (e instanceof NoSuchFileException ? "there is no such file" : e.getMessage()));
        }
        return new TreeMap<>(properties.stringPropertyNames().stream()
                .collect(Collectors.toMap(key -> key, properties::getProperty)));
    }

    /** By group, the patterns of each right. */
    private Map<String, Map<String, Set<String>>> groups(Element broker) {
        Map<String, Map<String, Set<String>>> groups = new TreeMap<>();
        if (broker.all("authorizationMap").findAny().isEmpty()) {
            plan.cannotCome("the rights: they are not in an authorizationMap of this file");
        }
        broker.all("authorizationEntry").forEach(entry -> {
            List<String> patterns = Stream.concat(
                            entry.list("queue").stream()
                                    .flatMap(queue -> queues.patterns(entry, queue).stream())
                                    .map(name -> "queue://" + name),
                            entry.list("topic").stream()
                                    .filter(topic -> !topic.startsWith("ActiveMQ.Advisory"))
                                    .map(topic -> "topic://" + TypedNames.spell(ActiveMqNames.filter(topic))))
                    .toList();
            RIGHTS.forEach((attribute, right) -> entry.list(attribute)
                    .forEach(group ->
                            patterns.forEach(pattern -> groups.computeIfAbsent(group, unused -> new TreeMap<>())
                                    .computeIfAbsent(right, unused -> new TreeSet<>())
                                    .add(pattern))));
        });
        return groups;
    }
}
