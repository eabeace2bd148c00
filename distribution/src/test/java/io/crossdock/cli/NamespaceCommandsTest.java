package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Settings;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.shell.Exit;
import io.crossdock.embed.Crossdock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Namespaces from the command line, with logins on. */
class NamespaceCommandsTest {
    private static Crossdock broker;

    @BeforeAll
    static void start() {
        Logging.configure(Settings.NONE);
        broker = Crossdock.builder().set("admin.password", "pw").start();
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @Test
    void quotasAreChangedOneByOneAndDeletingAsksFirst(@TempDir Path folder) throws IOException {
        run("", "namespace create plant maxRate=50 --namespace=plant").ok();
        run("", "namespace create plant").fails(Exit.FAILED, "exists");
        run("", "namespace set plnat maxRate=1").fails(Exit.NOT_FOUND, "crossdock namespace list");
        run("", "namespace set plant maxDsk=1GiB").fails(Exit.USAGE, "the nearest is maxDisk");
        run("", "namespace set plant maxDisk=2GiB").ok();
        Path file = Files.writeString(
                folder.resolve("more.json"), "{\"namespaces\": {\"plant\": {\"queues\": {\"q\": {}}}}}");
        run("", "definitions import " + file).ok();
        assertThat(run("", "namespace show plant").ok().out())
                .containsPattern("maxDisk +2GiB")
                .containsPattern("maxRate +50");
        assertThat(run("", "namespace list").ok().out()).containsPattern("plant +1 +0 +0 +0B of 2.0GiB");

        run("", "namespace delete plant").fails(Exit.USAGE, "--yes");
        Run declined = Run.of(as("admin", ""), "n\n".getBytes(UTF_8), true, "namespace", "delete", "plant");
        assertThat(declined.err()).contains("Really delete the namespace 'plant' (queues: 1,", "nothing was changed");
        run("", "namespace delete plant --yes --namespace=plant").ok();
        run("", "queue list --namespace=plant").fails(Exit.NOT_FOUND, "no namespace 'plant'");
        run("", "queue list --namespace=a/b").fails(Exit.USAGE, "letters, digits");
    }

    @Test
    void everyCommandWorksInANamespaceAndAShareJoinsTwo() {
        run("", "namespace create erp").ok();
        run("", "namespace create shop").ok();
        run("pw", "user set sam --role=admin --namespace=shop").ok();
        run("", "share define sales topic://sales/# --from=erp --to=shop --as=topic://erp/#")
                .ok();
        run("", "share define bills queue://bills --from=erp --to=shop").fails(Exit.USAGE, "rights");
        Run.of(as("sam", ""), new byte[0], false, "queue", "create", "orders", "--topic=erp/#")
                .ok();
        Run.of(as("admin", "erp"), new byte[0], false, "pub", "topic://sales/1", "sold")
                .ok();
        assertThat(run("", "sub queue://orders --count=1 --namespace=shop").ok().out())
                .isEqualTo("sold\n");
        run("", "queue describe orders").fails(Exit.NOT_FOUND, "no queue");
        Run.of(as("sam", "erp"), new byte[0], false, "queue", "list").fails(Exit.DENIED, "no role");
        assertThat(run("", "namespace describe shop").ok().out()).containsPattern("sales +erp +topic://sales/# +shop");
        Run.of(as("sam", ""), new byte[0], false, "share", "delete", "sales", "-y")
                .ok();
        assertThat(run("", "share list").ok().err()).contains("there is none");
    }

    @Test
    void aUserKeepsItsNamespacesUntilTheyAreChanged(@TempDir Path folder) throws IOException {
        Stream.of("north", "south", "west")
                .forEach(name -> run("", "namespace create " + name).ok());
        run("pw", "user set kim --home=north --role=admin --role-in=south=monitor,admin")
                .ok();
        run("", "user set kim --keep-password --role-in=west=monitor").ok();
        run("new", "user set kim --role=monitor --namespace=north").ok();
        assertThat(run("", "user list").ok().out())
                .containsPattern("kim +monitor +0 +north +south: monitor, admin; west: monitor\n");
        run("", "user set kim --keep-password --role-in=south=").ok();
        assertThat(run("", "user list").ok().out()).containsPattern("kim +monitor +0 +north +west: monitor\n");
        // Without its namespace, this role would be that of the broker's administrator.
        Path file = Files.writeString(
                folder.resolve("null.json"), "{\"users\": {\"kim\": {\"roles\": [\"admin\"], \"namespace\": null}}}");
        run("", "definitions import " + file).ok();
        assertThat(run("", "user list").ok().out()).containsPattern("kim +admin +0 +north\n");
    }

    private static Map<String, String> as(String user, String namespace) {
        return Map.of(
                "CROSSDOCK_URL",
                broker.httpUrl(),
                "CROSSDOCK_USER",
                user,
                "CROSSDOCK_PASSWORD",
                "pw",
                "CROSSDOCK_NAMESPACE",
                namespace);
    }

    private static Run run(String input, String line) {
        return Run.of(as("admin", ""), input.getBytes(UTF_8), false, line.split(" ", -1));
    }
}
