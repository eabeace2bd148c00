package io.crossdock.cli.migrate.kafka;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.TextFile;
import io.crossdock.cli.shell.Failure;
import io.crossdock.stream.acl.ImportedAcls;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.errors.ApiException;

/** Turns Kafka's principals into users, and their ACLs into roles. Only a PLAIN password can be read, and only from a file. */
final class KafkaUsers {
    private static final String PRINCIPAL = "User:";
    private static final Pattern PASSWORD =
            Pattern.compile("\\buser_([^\\s=]+)\\s*=\\s*(?:\"((?:[^\"\\\\]|\\\\.)*+)\"|'([^']*)'|([^\\s;]+))");

    private final Plan plan;
    private final Map<String, String> passwords = new TreeMap<>();
    private final Set<String> superUsers = new TreeSet<>();

    KafkaUsers(Plan plan) {
        this.plan = plan;
    }

    void readFile(Path file) {
        String text = String.join("\n", TextFile.read(file).lines());
        if (Pattern.compile("(?m)^\\s*[\\w.]*KafkaServer\\s*\\{").matcher(text).find()) {
            readJaas(text.replaceAll("(?s)(?m:^\\s*/\\*).*?\\*/|(?m:^\\s*//[^\n]*)", "")
                    .replaceAll("(?sm)^\\s*(?![\\w.]*KafkaServer)\\w+\\s*\\{.*?}\\s*;", ""));
            return;
        }
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(text));
        } catch (IOException | IllegalArgumentException e) {
            throw Failure.usage(file + ": " + e.getMessage());
        }
        properties.stringPropertyNames().stream()
                .filter(key -> key.endsWith("sasl.jaas.config"))
                .sorted()
                .forEach(key -> readJaas(properties.getProperty(key)));
        Stream.of(properties.getProperty("super.users", "").split(";", -1))
                .map(String::strip)
                .filter(name -> name.startsWith(PRINCIPAL))
                .forEach(name -> superUsers.add(name.substring(PRINCIPAL.length())));
        if (properties.getProperty("allow.everyone.if.no.acl.found", "").strip().equalsIgnoreCase("true")) {
            plan.differs("allow.everyone.if.no.acl.found: here a user has only what its ACLs give it");
        }
    }

    private void readJaas(String text) {
        PASSWORD.matcher(text).results().forEach(found -> {
            String password = found.group(2) != null
                    ? found.group(2).replaceAll("\\\\(.)", "$1")
                    : Objects.requireNonNullElse(found.group(3), found.group(4));
            // A placeholder would become a password that anyone could read in the file.
            passwords.putIfAbsent(found.group(1), password.matches(".*\\$\\{.*|\\{\\{.*}}") ? "" : password);
        });
    }

    void define(RunningKafka running) {
        Optional<Collection<AclBinding>> acls = running.acls();
        Set<String> names = new TreeSet<>(passwords.keySet());
        names.addAll(running.scramUsers());
        for (AclBinding acl : acls.orElse(List.of())) {
            String principal = acl.entry().principal();
            if (!principal.startsWith(PRINCIPAL)) {
                plan.cannotCome("the ACLs of " + Text.quote(principal) + ": only users have them here");
            } else if (!principal.equals(PRINCIPAL + "*")) {
                names.add(principal.substring(PRINCIPAL.length()));
            }
        }
        for (String name : names) {
            if (name.equalsIgnoreCase(UserSpec.ANONYMOUS)) {
                plan.cannotCome("the user " + name + ": here it would let clients with no login in by every port");
                continue;
            }
            try {
                define(
                        name,
                        acls.isEmpty()
                                ? List.of(everything())
                                : superUsers.contains(name) ? List.of(RoleSpec.ADMIN) : roles(name, acls.get()));
            } catch (ApiException | Refusal unsayable) {
                plan.cannotCome("the user " + Text.quote(name) + ": " + unsayable.getMessage());
            }
        }
    }

    private void define(String name, List<String> roles) {
        String password = passwords.getOrDefault(name, "");
        plan.user(name, roles, password.isEmpty() ? Map.of() : Map.of("password", password));
        if (password.isEmpty()) {
            plan.cannotCome("the password of " + Text.quote(name)
                    + ": Kafka does not give it out; set it again here, with kafka-configs.sh or crossdock user");
        }
    }

    private String everything() {
        String name = "kafka.everything";
        List<String> all = List.of("group://*", "log://*", "transaction://*");
        if (!plan.has(plan.target, Plan.ROLES, name)) {
            plan.define(Plan.ROLES, name, Map.of("send", all, "receive", all, "manage", all));
        }
        return name;
    }

    private List<String> roles(String user, Collection<AclBinding> all) {
        ImportedAcls imported = new ImportedAcls(
                user,
                all.stream()
                        .filter(acl -> List.of(PRINCIPAL + user, PRINCIPAL + "*")
                                .contains(acl.entry().principal()))
                        .sorted(Comparator.comparing(AclBinding::toString))
                        .toList());
        imported.omissions().forEach(plan::cannotCome);
        imported.roles()
                .forEach(role -> plan.define(
                        Plan.ROLES,
                        role.name(),
                        Map.of(
                                "send",
                                role.send(),
                                "receive",
                                role.receive(),
                                "manage",
                                role.manage(),
                                "deny",
                                role.deny())));
        return imported.roles().stream().map(RoleSpec::name).toList();
    }
}
