package io.crossdock.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.admin.AdminSession;
import io.crossdock.embed.Crossdock;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CrossdockExtensionTest {
    @RegisterExtension
    static final CrossdockExtension CROSSDOCK =
            new CrossdockExtension(Crossdock.builder().queue("work", "jobs/#"));

    @Test
    void aRestartKeepsTheDataAndThePorts(Crossdock broker) {
        String before = broker.kafkaBootstrapServers() + broker.httpUrl();
        broker.publish("topic://jobs/1", "hello");
        broker.restart();
        assertThat(broker.messages("work")).isEqualTo(1);
        assertThat(broker.kafkaBootstrapServers() + broker.httpUrl()).isEqualTo(before);
    }

    @Test
    void aMistakeIsRefusedBeforeTheStart() {
        assertThatThrownBy(() -> Crossdock.builder().set("htp.port", 1))
                .hasMessageContaining("the nearest is http.port");
        assertThatThrownBy(() -> Crossdock.builder().declare("queue", "a", Map.of()))
                .hasMessageContaining("the nearest is queues");
    }

    @Test
    void eachNamespaceHasItsOwnQueuesAndAShareJoinsThem() {
        Crossdock.Builder builder = Crossdock.builder()
                .queue("orders", "#")
                .namespace("erp")
                .queue("orders", "#")
                .namespace("shop")
                .queue("orders", "erp/#")
                .queue("carts")
                .declare("namespaces", "shop", Map.of("maxRate", 500))
                .user("ada", "secret", "admin")
                .share("sales", "erp", "topic://sales/#", "shop", "topic://erp/sales/#");
        try (Crossdock broker = builder.start()) {
            Crossdock.InNamespace erp = broker.in("erp");
            erp.publish("topic://sales/1", "shared");
            erp.publish("topic://payroll", "private");
            broker.restart();
            assertThat(List.of(
                            broker.messages("orders"),
                            erp.messages("orders"),
                            broker.in("shop").messages("orders")))
                    .containsExactly(0L, 2L, 1L);
            assertThat(broker.in("shop").messages("carts")).isZero();
            String home = broker.call(session -> Future.succeededFuture(
                    AdminSession.of(session).users().find("ada").spec().home()));
            assertThat(home).isEqualTo("shop");
            assertThatThrownBy(() -> broker.in("shpo").messages("orders")).hasMessageContaining("no namespace 'shpo'");
        }
    }
}
