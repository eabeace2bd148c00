package io.crossdock.amqp.v091;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.amqp.v091.admin.RabbitDefinitions;
import io.crossdock.api.Namespace;
import io.crossdock.api.Values;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An import grants no more than RabbitMQ did, and says where it grants less. */
class RabbitDefinitionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            administrator             | admin
            monitoring, administrator | admin
            management,monitoring     | monitor
            non-administrator         |
            no.monitoring             |
            """)
    void onlyAWholeTagCounts(String tags, String role) {
        for (Object spelled : List.of(tags, List.of(tags.split(",", -1)))) {
            RabbitDefinitions read =
                    convert(Map.of("users", List.of(Map.of("name", "u", "password", "p", "tags", spelled))));
            assertThat(section(read, "users").getJsonObject("u").getJsonArray("roles"))
                    .containsExactlyElementsOf(Stream.ofNullable(role).toList());
        }
    }

    @Test
    void aNameThatStartsWithAVirtualHostStaysApartFromIt() {
        RabbitDefinitions converted = convert(Map.of(
                "queues",
                List.of(Map.of("name", "shop.orders", "vhost", "/"), Map.of("name", "carts", "vhost", "shop"))));
        assertThat(section(converted, "queues").fieldNames()).containsExactly("shop.orders");
        assertThat(section(converted, "namespaces")
                        .getJsonObject("shop")
                        .getJsonObject("queues")
                        .fieldNames())
                .containsExactly("carts");
        assertThat(converted.omissions()).isEmpty();
    }

    @Test
    void aPermissionIsLeftOutIfTheTopicPermissionThatNarrowsItCannotBeRead() {
        RabbitDefinitions converted = convert(Map.of(
                "users", List.of(Map.of("name", "u", "password", "p")),
                "permissions", List.of(Map.of("user", "u", "configure", ".*", "write", ".*", "read", ".*")),
                "topic_permissions", List.of(Map.of("user", "u", "exchange", "amq.topic", "write", "(a)\\1"))));
        assertThat(section(converted, "users").getJsonObject("u").getJsonArray("roles"))
                .isEmpty();
        assertThat(converted.omissions()).hasSize(2).last().asString().contains("would grant more");
    }

    @Test
    void underAnotherTargetAnAdministratorCoversOnlyWhatIsImported() {
        RabbitDefinitions converted = new RabbitDefinitions(
                Map.of(
                        "vhosts",
                                Stream.of("old", "/", "shop", "default")
                                        .map(name -> Map.of("name", name))
                                        .toList(),
                        "users", List.of(Map.of("name", "u", "password", "p", "tags", "administrator"))),
                "old");
        JsonObject user = section(converted, "users").getJsonObject("u");
        assertThat(user.getString("namespace")).isEqualTo("old");
        assertThat(user.getJsonObject("namespaces").encode()).isEqualTo("{\"shop\":[\"admin\"]}");
        assertThat(converted.omissions()).singleElement().asString().contains("'old' would be the same as '/'");
    }

    private static RabbitDefinitions convert(Map<String, ?> exported) {
        return new RabbitDefinitions(exported, Namespace.DEFAULT);
    }

    private static JsonObject section(RabbitDefinitions converted, String name) {
        return new JsonObject(new String(Values.json(converted.document(Namespace.DEFAULT)), UTF_8))
                .getJsonObject(name, new JsonObject());
    }
}
