package io.crossdock.system;

import static io.crossdock.system.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Client certificates against revocation lists that openssl makes. */
class RevocationTest {
    @TempDir
    Path folder;

    private Certificates certificates;
    private Path list;

    @BeforeEach
    void makeAuthority() throws IOException {
        certificates = Certificates.create(folder);
        list = folder.resolve("clients.crl");
    }

    private Crossdock start() {
        return Crossdock.builder()
                .set("tls.certificate", certificates.path("server.pem"))
                .set("tls.key", certificates.path("server.key"))
                .set("tls.clientCa", certificates.path("ca.pem"))
                .set("tls.clientCrl", list)
                .set("security.reloadInterval", "50ms")
                .user("ann", "p", "admin")
                .user("bob", "p", "admin")
                .start();
    }

    @Test
    void aNewListClosesAndKeepsOutOnlyWhatItRevokes() throws Exception {
        certificates.issue("ann");
        certificates.issue("bob");
        Files.writeString(list, certificates.revoke());
        try (Crossdock broker = start()) {
            Login ann = new Login(broker::port, null, null).overTls(certificates, "ann");
            Login bob = new Login(broker::port, null, null).overTls(certificates, "bob");
            var staying = ann.rabbit();
            var leaving = bob.rabbit();
            var byPassword = new Login(broker::port, "ann", "p")
                    .overTls(certificates, "bob")
                    .rabbit();
            var http = bob.http();
            var request = bob.request("/v1/self").build();
            assertThat(http.send(request, HttpResponse.BodyHandlers.ofString()).body())
                    .contains("bob");

            Files.writeString(list, certificates.revoke("bob"));

            await().untilAsserted(() -> assertThat(leaving.getCloseReason()).hasMessageContaining("tls.clientCrl"));
            await().until(() -> !byPassword.isOpen());
            assertThat(http.send(request, HttpResponse.BodyHandlers.ofString()).body())
                    .contains("tls.clientCrl");
            assertThatThrownBy(() -> Door.REST.send(bob, "q")).isInstanceOf(IOException.class);
            Login afresh = new Login(broker::port, null, null).overTls(certificates, "bob");
            assertThatThrownBy(() -> Door.REST.send(afresh, "q")).isInstanceOf(IOException.class);
            Door.REST.send(ann, "q");
            staying.createChannel().queueDeclarePassive("q");
            staying.close();
        }
    }

    @Test
    void aListThatTheAuthorityDidNotSignClearsNobody() throws Exception {
        certificates.issue("ann");
        Files.writeString(
                list,
                Certificates.create(Files.createDirectory(folder.resolve("other")))
                        .revoke());
        try (Crossdock broker = start()) {
            Login ann = new Login(broker::port, null, null).overTls(certificates, "ann");
            assertThatThrownBy(() -> Door.REST.send(ann, "q")).isInstanceOf(IOException.class);

            Files.writeString(list, certificates.revoke());

            await().ignoreExceptions().untilAsserted(() -> Door.REST.send(ann, "q"));
        }
    }

    @Test
    void revokingTheOnlyAuthorityClosesAndKeepsOutAllItsClients() throws Exception {
        certificates.issue("ann");
        Files.writeString(list, certificates.revoke());
        try (Crossdock broker = start()) {
            Login ann = new Login(broker::port, null, null).overTls(certificates, "ann");
            var connection = ann.rabbit();

            Files.writeString(list, certificates.revoke("ca"));

            await().until(() -> !connection.isOpen());
            assertThatThrownBy(() -> Door.REST.send(ann, "q")).isInstanceOf(IOException.class);
            Door.REST.send(new Login(broker::port, "bob", "p").overTls(certificates, null), "q");
        }
    }

    @Test
    void aFileWithoutAListStopsTheStart() throws Exception {
        Files.writeString(list, "");
        assertRefused("(?s).*tls.clientCrl: it must hold.*", this::start);
    }
}
