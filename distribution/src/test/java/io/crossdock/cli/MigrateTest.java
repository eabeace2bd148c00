package io.crossdock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Settings;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.shell.Exit;
import io.crossdock.embed.Crossdock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Migrations from other brokers' files. Those from the running brokers are among the system tests. */
class MigrateTest {
    /** mosquitto_passwd wrote these for the password "secret", the second in the form of Mosquitto 1. */
    private static final String PASSWORDS = """
new:$7$101$gdX28BSf5iuEafE/$a1FKgpRww+X83mTzKiJFb7BPwyIXMC7vGl/WYSqesIq27ry97ztxfU9VSD0+Jf/mIcjCqfhq6s35g+73irCfbg==
old:$6$rLDbr3TYdisrWqLk$JDRVufmoYPGm2mqr0ul+jSL397KjWrTVm9/nKLG2K36sj2KQYEd6iyW/i3uW2HFSUFbHDWMDApm9YehlG5Kxyg==
""";

    private static Crossdock broker;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        Logging.configure(Settings.NONE);
        broker = Crossdock.builder().set("admin.password", "pw").start();
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    private Path file(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    private static Run as(String user, String password, String line) {
        Map<String, String> environment = Map.of(
                "CROSSDOCK_URL",
                "http://127.0.0.1:" + broker.port("http"),
                "CROSSDOCK_USER",
                user,
                "CROSSDOCK_PASSWORD",
                password);
        return Run.of(environment, new byte[0], false, line.split(" "));
    }

    private static Run run(String line) {
        return as("admin", "pw", line);
    }

    /** Shows the plan, needs consent, and then changes nothing more when it is run again. Returns the first plan. */
    private static String migrate(String line) {
        String before = run("definitions export").ok().out();
        String plan = run(line + " --dry-run").ok().out();
        run(line).fails(Exit.USAGE, "--yes");
        assertThat(run("definitions export").ok().out()).isEqualTo(before);

        run(line + " --yes").ok();
        String after = run("definitions export").ok().out();
        assertThat(run(line + " --yes").ok().out())
                .startsWith("Carried\n  nothing\n")
                .doesNotContain("with other settings");
        assertThat(run("definitions export").ok().out()).isEqualTo(after).isNotEqualTo(before);
        return plan;
    }

    @Test
    void mosquittosUsersKeepTheirPasswordsAndRights() throws IOException {
        file(
                "passwd",
                PASSWORDS + "clear:hunter2\nadmin"
                        + PASSWORDS
                                .substring(PASSWORDS.indexOf(':'))
                                .lines()
                                .findFirst()
                                .orElseThrow());
        file("acl", "user new\ntopic write plant/#\ntopic deny plant/valve\n\npattern readwrite own/%u/#\n");
        Path conf = file("mosquitto.conf", """
                listener 1884
                password_file /etc/mosquitto/passwd
                acl_file /etc/mosquitto/acl
                psk_file keys
                connection cloud
                address 127.0.0.1:1
                remote_password hunter3
                topic sensors/# out 1 "" site/
                """);

        assertThat(migrate("migrate mosquitto " + conf + " --namespace=plant"))
                .contains(
                        "set mqtt.port",
                        "bridges in plant: cloud-1-out",
                        "psk_file has no equal",
                        "the password of 'clear'",
                        "users 'admin': another of that name")
                .doesNotContain("hunter");

        as("new", "secret", "pub topic://plant/pump on").ok();
        as("old", "secret", "pub topic://own/old/x on").ok();
        for (String denied : List.of("plant/valve", "own/old/x", "other")) {
            assertThat(as("new", "secret", "pub topic://" + denied + " on").exit())
                    .as(denied)
                    .isEqualTo(Exit.DENIED.code());
        }
        assertThat(as("new", "wrong", "pub topic://plant/pump on").exit()).isEqualTo(Exit.DENIED.code());
        assertThat(as("admin", "secret", "queue list").exit()).isEqualTo(Exit.DENIED.code());
    }

    @Test
    void noUserOfMosquittosGetsMoreThanItHad() throws IOException {
        file("passwd", PASSWORDS.replace("new:", "device:").replace("old:", "watcher:"));
        file("acl", "user watcher\ntopic read $SYS/#\n\npattern readwrite dev/%c/#\n");
        String files = "password_file /etc/mosquitto/passwd\nacl_file /etc/mosquitto/acl\nlistener 1884\n";

        assertThat(run("migrate mosquitto " + file("a.conf", files + "mount_point a/\n") + " --namespace=ids --dry-run")
                        .ok()
                        .out())
                .contains("mount_point may allow them less")
                .doesNotContain("watcher");
        assertThat(run("migrate mosquitto " + file("b.conf", "connection c\nremote_password=hunter4\n") + " --dry-run")
                        .err())
                .contains("remote_password")
                .doesNotContain("hunter");
        migrate("migrate mosquitto " + file("c.conf", files + "use_username_as_clientid true\n") + " --namespace=ids");
        assertThat(run("definitions export --namespace=ids").ok().out())
                .contains("dev/${user}/#", "receive topic://$SYS/events/#")
                .doesNotContain("${clientId}");
    }

    @Test
    void aPolicyThatCouldDropWhatIsHereIsLeftOutAndAnotherTeamsNamespaceIsNamed() throws IOException {
        run("namespace create taken").ok();
        run("pub queue://backlog one --namespace=taken").ok();
        Path definitions = file("definitions.json", """
                {"rabbit_version": "4.2.0", "vhosts": [{"name": "taken"}],
                 "queues": [{"vhost": "taken", "name": "theirs", "durable": true, "arguments": {}}],
                 "policies": [{"vhost": "taken", "name": "short", "pattern": ".*", "apply-to": "queues", "definition": {"max-length": 0}}]}""");

        assertThat(migrate("migrate rabbitmq " + definitions + " --namespace=incoming"))
                .contains("it would limit or expire 'backlog'", "the namespace 'taken' exists here already");
        assertThat(run("definitions export --namespace=taken").ok().out()).doesNotContain("max-length");
    }

    @Test
    void activeMqsUsersPoliciesAndQueuesCome() throws IOException {
        file("credentials.properties", "clerk.password=secret\nboss.password=${BOSS}\n");
        Path xml = file("activemq.xml", """
                <beans><broker xmlns="http://activemq.apache.org/schema/core">
                  <destinations><queue physicalName="orders.eu"/><queue physicalName="wages"/></destinations>
                  <destinationPolicy><policyMap><policyEntries>
                    <policyEntry queue="orders.>" memoryLimit="1mb">
                      <deadLetterStrategy><individualDeadLetterStrategy queuePrefix="DLQ."/></deadLetterStrategy>
                    </policyEntry>
                  </policyEntries></policyMap></destinationPolicy>
                  <networkConnectors><networkConnector uri="static:(tcp://127.0.0.1:1)"/></networkConnectors>
                  <plugins>
                    <simpleAuthenticationPlugin><users>
                      <authenticationUser username="clerk" password="${clerk.password}" groups="sales"/>
                      <authenticationUser username="boss" password="${boss.password}" groups="sales"/>
                    </users></simpleAuthenticationPlugin>
                    <authorizationPlugin><map><authorizationMap><authorizationEntries>
                      <authorizationEntry queue="orders.>" read="sales" write="sales" admin="boss"/>
                    </authorizationEntries></authorizationMap></map></authorizationPlugin>
                  </plugins>
                </broker></beans>
                """);

        assertThat(migrate("migrate activemq " + xml + " --namespace=sales"))
                .contains(
                        "queues in sales: orders.eu, wages",
                        "activemq.xml:4: memoryLimit has no effect",
                        "activemq.xml:8: there is no network of brokers")
                .doesNotContain("secret");

        as("clerk", "secret", "pub queue://orders.eu one").ok();
        assertThat(as("boss", "${BOSS}", "pub queue://orders.eu one").exit()).isEqualTo(Exit.DENIED.code());
        assertThat(as("clerk", "secret", "pub queue://wages one").exit()).isEqualTo(Exit.DENIED.code());
        assertThat(run("queue describe orders.eu --json --namespace=sales").ok().out())
                .contains("DLQ.orders.eu");
    }

    /** The policy's way for dead letters needs no right of the user who is rejecting. */
    @Test
    void rabbitMqsPoliciesCome() throws IOException {
        Path definitions = file("definitions.json", """
                {"rabbit_version": "4.2.5", "vhosts": [{"name": "shop"}],
                 "users": [{"name": "till", "password": "secret", "tags": []}],
                 "permissions": [{"user": "till", "vhost": "shop", "configure": "^$", "write": ".*", "read": "^jobs$"}],
                 "queues": [{"vhost": "shop", "name": "jobs", "durable": true}, {"vhost": "shop", "name": "failed", "durable": true}],
                 "exchanges": [{"vhost": "shop", "name": "dlx", "type": "fanout", "durable": true}],
                 "bindings": [{"vhost": "shop", "source": "dlx", "destination": "failed", "destination_type": "queue", "routing_key": ""}],
                 "policies": [{"vhost": "shop", "name": "dead", "pattern": "^jobs$", "definition": {"dead-letter-exchange": "dlx", "max-length": 1}}],
                 "parameters": [{"vhost": "shop", "component": "shovel", "name": "away", "value": {}}]}
                """);

        assertThat(migrate("migrate rabbitmq " + definitions)).contains("policies in shop: dead", "shovel");

        as("till", "secret", "pub queue://jobs first --namespace=shop").ok();
        as("till", "secret", "pub queue://jobs second --namespace=shop").ok();
        assertThat(run("sub queue://failed --count=1 --namespace=shop").ok().out())
                .contains("first");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mosquitto | listener 1883~allow_anonymus true                       | bad:2: 'allow_anonymus' is no option
            mosquitto | # logins~password_file nowhere/else                     | bad:2: there is no 'nowhere/else'
            mosquitto | acl_file bad                                            | bad:1: a line must start with user, topic or pattern
            activemq  | <beans>~<broker></beans>                                | bad:2: The element type "broker"
            activemq  | <!DOCTYPE b [<!ENTITY x SYSTEM "other">]><b>&x;</b>     | bad:1: a DOCTYPE is not read
            activemq  | <beans/>                                                | it is no activemq.xml
            rabbitmq  | {"vhosts": [],~"queues": [}                             | line 2
            rabbitmq  | {"queues": {}}                                          | these are not RabbitMQ's definitions
            """)
    void aBadFileGetsItsLineAndChangesNothing(String peer, String text, String cause) throws IOException {
        String before = run("definitions export").ok().out();

        run("migrate " + peer + " " + file("bad", text.replace('~', '\n')) + " --yes --namespace=bad")
                .fails(Exit.USAGE, cause);

        assertThat(run("definitions export").ok().out()).isEqualTo(before);
    }
}
