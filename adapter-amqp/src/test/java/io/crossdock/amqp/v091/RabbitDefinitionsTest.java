package io.crossdock.amqp.v091;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.amqp.v091.admin.RabbitDefinitions;
import io.crossdock.api.Grant;
import io.crossdock.api.Values;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Locale;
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
            RabbitDefinitions read = new RabbitDefinitions(
                    Map.of("users", List.of(Map.of("name", "u", "password", "p", "tags", spelled))));
            assertThat(section(read, "users").getJsonObject("u").getJsonArray("roles"))
                    .containsExactlyElementsOf(Stream.ofNullable(role).toList());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            /    ; ^$     ; ^$             ; orders   ; receive queue://orders      ; shop: receive queue://orders    ;
            /    ; .*     ; .*             ; .*       ; manage queue://shop.orders  ; shop: manage queue://orders     ;
            /    ; .*     ; .*             ; .*       ; send topic://shop/a         ; shop: send topic://a            ;
            /    ; ^$     ; ^$             ; ^job.*   ; receive queue://jobs.new    ; receive exchange://jobs         ;
            /    ; ^$     ; ^orders$       ; ^$       ; send exchange://orders      ; send queue://orders             ; amq.default
            shop ; ^$     ; ^amq\\.default$ ; ^$       ; shop: send queue://any      ; send queue://orders             ;
            shop ; .*     ; .*             ; .*       ; shop: receive topic://a     ; receive topic://shop/a          ;
            shop ; .*     ; ^orders$       ; .*       ; shop: receive queue://orders ; shop: receive exchange://events ; may not bind
            """)
    void aRoleGrantsNoMoreThanThePermission(
            String host, String configure, String write, String read, String granted, String withheld, String note) {
        RabbitDefinitions converted = new RabbitDefinitions(Map.of(
                "vhosts", List.of(Map.of("name", "/"), Map.of("name", "shop")),
                "queues", List.of(Map.of("name", "orders", "vhost", "/")),
                "users", List.of(Map.of("name", "u", "password", "p")),
                "permissions",
                        List.of(Map.of(
                                "user", "u", "vhost", host, "configure", configure, "write", write, "read", read))));

        assertThat(granted == null || grants(converted, granted)).as(granted).isTrue();
        assertThat(grants(converted, withheld)).as(withheld).isFalse();
        if (note == null) {
            assertThat(converted.notes()).isEmpty();
        } else {
            assertThat(converted.notes()).anyMatch(line -> line.contains(note));
        }
    }

    @Test
    void aUserWithEverythingEverywhereKeepsIt() {
        RabbitDefinitions converted = new RabbitDefinitions(Map.of(
                "users", List.of(Map.of("name", "u", "password", "p")),
                "permissions",
                        Stream.of("/", "shop")
                                .map(host -> Map.of(
                                        "user", "u", "vhost", host, "configure", ".*", "write", ".*", "read", ".*"))
                                .toList()));

        assertThat(List.of("manage queue://new", "receive topic://a/b", "shop: send exchange://x"))
                .allMatch(right -> grants(converted, right));
        assertThat(converted.notes()).isEmpty();
    }

    @Test
    void aNameThatStartsWithAVirtualHostStaysApartFromIt() {
        RabbitDefinitions converted = new RabbitDefinitions(Map.of(
                "queues",
                List.of(Map.of("name", "shop.orders", "vhost", "/"), Map.of("name", "carts", "vhost", "shop"))));

        assertThat(section(converted, "queues").fieldNames()).containsExactly("shop.orders");
        assertThat(section(converted, "namespaces")
                        .getJsonObject("shop")
                        .getJsonObject("queues")
                        .fieldNames())
                .containsExactly("carts");
        assertThat(converted.notes()).isEmpty();
    }

    private static JsonObject section(RabbitDefinitions converted, String name) {
        return new JsonObject(new String(Values.json(converted.document()), java.nio.charset.StandardCharsets.UTF_8))
                .getJsonObject(name, new JsonObject());
    }

    private static boolean grants(RabbitDefinitions converted, String right) {
        boolean inShop = right.startsWith("shop: ");
        JsonObject roles = inShop
                ? section(converted, "namespaces").getJsonObject("shop").getJsonObject("roles", new JsonObject())
                : section(converted, "roles");
        String[] words = right.replace("shop: ", "").split(" |://", 3);
        return roles.getJsonObject("rabbitmq-u", new JsonObject()).getJsonArray(words[0], new JsonArray()).stream()
                .anyMatch(pattern -> Grant.parse((String) pattern)
                        .matches(
                                Grant.Kind.valueOf(words[1].toUpperCase(Locale.ROOT)),
                                words[2],
                                new Grant.Holder("u", "")));
    }
}
