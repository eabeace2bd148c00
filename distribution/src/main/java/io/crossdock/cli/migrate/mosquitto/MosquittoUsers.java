package io.crossdock.cli.migrate.mosquitto;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.cli.migrate.mosquitto.MosquittoConf.Options;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.TextFile;
import io.crossdock.cli.migrate.plan.TextFile.Line;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the password and ACL files of each listener into users and roles. Here a user has the same rights on every port. */
final class MosquittoUsers {
    private static final Map<String, List<String>> EVERYTHING = Map.of(
            "send",
            List.of("topic://#", "topic://$SYS/broker/connection/+/state"),
            "receive",
            List.of("topic://#", "topic://$SYS/#"),
            "deny",
            List.of(AclFile.NO_EVENTS));

    private final Plan plan;
    private final MosquittoConf conf;
    private final Set<String> users = new HashSet<>();
    private final Set<String> roles = new HashSet<>();

    MosquittoUsers(Plan plan, MosquittoConf conf) {
        this.plan = plan;
        this.conf = conf;
    }

    void read() {
        List<Options> all =
                conf.listeners().stream().map(conf::access).distinct().toList();
        Map<List<String>, Options> distinct = new LinkedHashMap<>();
        all.forEach(access -> distinct.putIfAbsent(
                List.of(access.text("password_file"), access.text("acl_file"), String.valueOf(hasPlugin(access))),
                access));
        if (distinct.size() > 1) {
            plan.differs(
                    "per_listener_settings: a user logs in on every port, with the rights of the first listener that knows it");
        }
        int number = 0;
        for (Options access : distinct.values()) {
            read(access, ++number == 1 ? "" : "." + number);
        }
        readAnonymous(all, distinct.values());
        if (!users.isEmpty()) {
            plan.differs(
                    "an MQTT 3 client that publishes at QoS 1 or 2 where it may not is disconnected; Mosquitto acknowledges and drops that");
        }
    }

    private boolean hasPlugin(Options access) {
        return access.find("plugin", "auth_plugin") != null || conf.broker.find("global_plugin", "plugin_load") != null;
    }

    /** Looks at all that share these files, since their users come only once. */
    private boolean anyListener(Options access, Predicate<Options> test) {
        return conf.listeners().stream()
                .filter(listener -> Stream.of("password_file", "acl_file")
                        .allMatch(file -> conf.access(listener).text(file).equals(access.text(file))))
                .anyMatch(test);
    }

    private AclFile acl(Options access, Line line) {
        return new AclFile(
                plan, conf.locate(line), anyListener(access, listener -> listener.isTrue("use_username_as_clientid")));
    }

    private void read(Options access, String suffix) {
        Line passwords = access.find("password_file");
        Line aclLine = access.find("acl_file");
        AclFile acl = aclLine == null ? null : acl(access, aclLine);
        Map<String, Map<String, String>> logins =
                passwords == null ? new LinkedHashMap<>() : passwords(conf.locate(passwords));
        boolean byCertificate = anyListener(access, listener -> listener.isTrue("use_identity_as_username"));
        if (byCertificate) {
            plan.differs(
                    "use_identity_as_username: a certificate logs in only if a user has its common name, so define those that the ACL file does not name");
        }
        for (String user : acl == null ? Set.<String>of() : acl.users()) {
            if (byCertificate) {
                logins.putIfAbsent(user, Map.of());
            } else if (!logins.containsKey(user)) {
                plan.cannotCome("the rules of " + Text.quote(user) + ": no password file has that user");
            }
        }
        if ((hasPlugin(access) || anyListener(access, listener -> listener.find("mount_point") != null))
                && !logins.isEmpty()) {
            plan.cannotCome("the users of "
                    + requireNonNull(passwords != null ? passwords : aclLine).value()
                    + ": a plug-in or a mount_point may allow them less than the files do");
            return;
        }
        logins.forEach((user, password) -> {
            if (user.equals(UserSpec.ANONYMOUS)) {
                plan.cannotCome("the user anonymous: here that name stands for clients with no login");
            } else if (users.add(user)) {
                plan.user(user, rolesOf(user, acl, suffix), password);
            }
        });
    }

    private List<String> rolesOf(String user, @Nullable AclFile acl, String suffix) {
        if (acl == null) {
            return List.of(role("mosquitto.everything", EVERYTHING));
        }
        List<String> held = new ArrayList<>();
        if (acl.users().contains(user)) {
            held.add(role("mosquitto-" + user, acl.ofUser(user)));
        }
        if (acl.hasPatterns() || held.isEmpty()) {
            held.add(role("mosquitto.patterns" + suffix, acl.ofPatterns()));
        }
        return held;
    }

    private String role(String name, Map<String, List<String>> rights) {
        if (roles.add(name)) {
            plan.define(Plan.ROLES, name, rights);
        }
        return name;
    }

    /** No line of the file is ever shown, since it may hold a password in the clear. */
    private Map<String, Map<String, String>> passwords(Path file) {
        Map<String, Map<String, String>> logins = new LinkedHashMap<>();
        for (Line line : TextFile.read(file).significant()) {
            String[] parts = line.text().split(":", 2);
            if (parts.length < 2 || parts[0].isEmpty()) {
                throw line.mistake("a line must look like USER:HASH");
            }
            String hash = parts[1].trim();
            try {
                PasswordHash.parse(hash.matches("\\$[67]\\$.*") ? hash : "");
                logins.putIfAbsent(parts[0].trim(), Map.of("passwordHash", hash));
            } catch (Refusal unusable) {
                logins.putIfAbsent(parts[0].trim(), Map.of());
                plan.cannotCome(line.place() + ": the password of " + Text.quote(parts[0])
                        + " is no $6$ or $7$ hash; rehash it with mosquitto_passwd, or set it anew here");
            }
        }
        return logins;
    }

    /** Here a client with no login could come by any port, so it is let in only if every listener let it in on equal terms. */
    private void readAnonymous(List<Options> all, Collection<Options> distinct) {
        if (all.stream().noneMatch(access -> access.isTrue("allow_anonymous"))) {
            if (users.isEmpty()) {
                plan.differs("no user comes, and the broker here "
                        + (plan.loginsOn ? "asks for logins" : "lets any client in"));
            }
            return;
        }
        Options access = distinct.iterator().next();
        Line acl = access.find("acl_file");
        boolean guarded = conf.listeners().stream()
                        .anyMatch(listener -> listener.isTrue("require_certificate")
                                || listener.find("psk_hint", "mount_point") != null)
                || conf.broker.find("clientid_prefixes") != null;
        if (guarded
                || distinct.size() > 1
                || hasPlugin(access)
                || !all.stream().allMatch(each -> each.isTrue("allow_anonymous"))) {
            plan.cannotCome(
                    "allow_anonymous: it does not hold alike on every listener, and here it would; give those clients logins, or define the user anonymous");
        } else if (acl != null || plan.loginsOn || !users.isEmpty()) {
            plan.user(
                    UserSpec.ANONYMOUS,
                    List.of(
                            acl == null
                                    ? role("mosquitto.everything", EVERYTHING)
                                    : role(
                                            "mosquitto.anonymous",
                                            acl(access, acl).ofAnonymous())),
                    Map.of());
            plan.differs(
                    "allow_anonymous: a client with no login gets those rights on every port and protocol, and one that gives a name needs its password");
        }
    }
}
