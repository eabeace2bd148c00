package io.crossdock.system;

import static io.crossdock.system.LoopbackIssuer.sign;
import static io.crossdock.system.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.datatypes.MqttUtf8String;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.Mqtt5ClientConfig;
import com.hivemq.client.mqtt.mqtt5.auth.Mqtt5EnhancedAuthMechanism;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5DisconnectException;
import com.hivemq.client.mqtt.mqtt5.message.auth.Mqtt5Auth;
import com.hivemq.client.mqtt.mqtt5.message.auth.Mqtt5AuthBuilder;
import com.hivemq.client.mqtt.mqtt5.message.auth.Mqtt5EnhancedAuthBuilder;
import com.hivemq.client.mqtt.mqtt5.message.connect.Mqtt5Connect;
import com.hivemq.client.mqtt.mqtt5.message.connect.connack.Mqtt5ConnAck;
import com.hivemq.client.mqtt.mqtt5.message.disconnect.Mqtt5Disconnect;
import com.hivemq.client.mqtt.mqtt5.message.disconnect.Mqtt5DisconnectReasonCode;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.impl.CredentialsProvider;
import com.rabbitmq.client.impl.CredentialsRefreshService;
import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.ClientJwtValidator;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Stock clients hand in a new token over the connection that they have. */
class TokenRenewalTest {
    private static LoopbackIssuer issuer;
    private static Crossdock broker;

    @BeforeAll
    static void start() throws Exception {
        issuer = new LoopbackIssuer(null);
        issuer.published = List.of("first", "second");
        broker = issuer.broker().set("oidc.refreshInterval", "100ms").start();
    }

    @AfterAll
    static void stop() {
        broker.close();
        issuer.close();
    }

    /** No step races a token's expiry: the first token ends with its key, and only the last one by time. */
    @Test
    void rabbitMqsAndMqttsClientsOutliveTheirFirstTokenAndEndWithTheirLast() throws Exception {
        Tokens tokens = new Tokens(issuer.token("second"));
        Login login = new Login(broker::port, "any", tokens.next);
        var unrenewed = login.rabbit();
        Rabbit rabbit = new Rabbit(tokens.next);
        Mqtt5BlockingClient mqtt = tokens.connect();

        tokens.next = issuer.token("first");
        assertThat(rabbit.renew(tokens.next)).isTrue();
        mqtt.reauth();
        issuer.published = List.of("first");

        await().atMost(Program.PATIENCE).until(() -> !unrenewed.isOpen());
        mqtt.publishWith().topic("$queue/q").qos(MqttQos.AT_LEAST_ONCE).send();
        assertThat(rabbit.connection.createChannel().messageCount("q")).isEqualTo(1);
        mqtt.disconnect();

        rabbit.renew(sign("first", issuer.claims(1_000)));
        await().untilAsserted(
                        () -> assertThat(rabbit.connection.getCloseReason()).hasMessageContaining("has expired"));
    }

    @Test
    void aRenewalCancelsTheExpiryOfTheOldToken() throws Exception {
        // A busy machine may take longer than the short token lasts, and then this tries again.
        await().atMost(Program.PATIENCE).ignoreExceptions().untilAsserted(() -> {
            Login login = new Login(broker::port, "any", sign("first", issuer.claims(1_000)));
            Rabbit rabbit = new Rabbit(login.password);
            try (var renewed = rabbit.connection) {
                rabbit.renew(issuer.token("first"));
                var unrenewed = login.rabbit();
                await().until(() -> !unrenewed.isOpen());
                renewed.createChannel().queueDeclare();
            }
        });
    }

    @Test
    void aTokenOfAnotherUserOrOtherRolesOrNoneClosesTheConnection() throws Exception {
        JsonObject claims = issuer.claims(3_600_000);
        for (String token : List.of(
                sign("first", claims.copy().put("sub", "bob")),
                sign("first", claims.copy().put("groups", "watchers")),
                "nonsense")) {
            Tokens tokens = new Tokens(issuer.token("first"));
            Rabbit rabbit = new Rabbit(tokens.next);
            Mqtt5BlockingClient mqtt = tokens.connect();
            tokens.next = token;

            try (AuditLines audit = new AuditLines()) {
                assertThat(rabbit.renew(token)).isFalse();
                assertThat(audit.lines).anyMatch(line -> line.contains("renewal-failed"));
            }
            assertThat(rabbit.connection.getCloseReason()).hasMessageContaining("ACCESS_REFUSED");
            assertRefused("(?s).*DISCONNECT.*", mqtt::reauth);
        }
    }

    @Test
    void kafkasClientReauthenticatesByItself() throws Exception {
        Properties config = new Login(broker::port, "any", "unused").kafka();
        config.put("sasl.client.callback.handler.class", ShortTokens.class);
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            await().atMost(Program.PATIENCE).pollInterval(Duration.ofMillis(10)).until(() -> {
                producer.send(new ProducerRecord<>("renewed", "x")).get();
                return count(producer, "successful-reauthentication-total") > 0;
            });
            producer.send(new ProducerRecord<>("renewed", "x")).get();
        }
    }

    @Test
    void kafkasClientFetchesTokensFromTheIssuerAndKeepsItsConnectionPastTheFirst() {
        // A busy machine may miss the end of a short token, and then this tries again with longer ones.
        issuer.lifetimeMillis = 1_000;
        await().atMost(Program.PATIENCE).ignoreExceptions().untilAsserted(() -> {
            issuer.lifetimeMillis = Math.min(2 * issuer.lifetimeMillis, 30_000);
            try (var producer = bearerProducer()) {
                long firstExpiryMillis = issuer.claims(issuer.lifetimeMillis).getLong("exp") * 1_000;
                producer.send(new ProducerRecord<>("bearer", "x")).get();
                double connections = count(producer, "connection-creation-total");
                Program.awaitUntil(() ->
                        producer.send(new ProducerRecord<>("bearer", "x")).get().timestamp() > firstExpiryMillis + 100);
                assertThat(count(producer, "successful-reauthentication-total")).isPositive();
                assertThat(count(producer, "connection-creation-total")).isEqualTo(connections);
            }
        });
    }

    @Test
    void aTokenThatLastsForAgesDoesNotOverflowTheTimerOfKafkasClient() throws Exception {
        issuer.lifetimeMillis = Duration.ofDays(365L * 400).toMillis();
        try (var producer = bearerProducer()) {
            producer.send(new ProducerRecord<>("bearer", "x")).get(30, TimeUnit.SECONDS);
            assertThat(count(producer, "successful-reauthentication-total")).isZero();
        }
    }

    @Test
    void aRenewalThatMeetsAnOutageIsNotCalledUnauthorized() throws Exception {
        Tokens tokens = new Tokens(issuer.token("first"));
        Mqtt5BlockingClient mqtt = tokens.connect();
        issuer.status = CompletableFuture.completedFuture(503);
        try {
            tokens.next = LoopbackIssuer.unsigned("RS256", "new", issuer.claims(60_000)) + ".AAAA";
            assertThatThrownBy(mqtt::reauth)
                    .isInstanceOfSatisfying(
                            Mqtt5DisconnectException.class,
                            refused -> assertThat(refused.getMqttMessage().getReasonCode())
                                    .isEqualTo(Mqtt5DisconnectReasonCode.UNSPECIFIED_ERROR));
        } finally {
            issuer.status = CompletableFuture.completedFuture(200);
        }
    }

    /** With Kafka's own login handler, which gets its tokens by the client credentials grant. */
    private static KafkaProducer<String, String> bearerProducer() {
        String endpoint = issuer.url + "/token";
        System.setProperty("org.apache.kafka.sasl.oauthbearer.allowed.urls", endpoint);
        Properties config = new Login(broker::port, "any", "unused").kafka();
        config.putAll(Map.of(
                "sasl.mechanism", "OAUTHBEARER",
                "sasl.jaas.config", OAuthBearerLoginModule.class.getName() + " required;",
                "sasl.login.callback.handler.class", OAuthBearerLoginCallbackHandler.class,
                "sasl.oauthbearer.token.endpoint.url", endpoint,
                "sasl.oauthbearer.client.credentials.client.id", "ann",
                "sasl.oauthbearer.client.credentials.client.secret", "s",
                "sasl.login.refresh.window.factor", "0.5",
                "sasl.login.refresh.min.period.seconds", "0",
                "sasl.login.refresh.buffer.seconds", "0"));
        // The default one needs jose4j, which only a broker uses.
        config.put("sasl.oauthbearer.jwt.validator.class", ClientJwtValidator.class);
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    private static double count(KafkaProducer<?, ?> producer, String name) {
        return producer.metrics().entrySet().stream()
                .filter(metric -> metric.getKey().name().equals(name))
                .mapToDouble(metric -> (double) metric.getValue().metricValue())
                .max()
                .orElseThrow();
    }

    /** RabbitMQ's client, whose refresh service sends a new token when the test says so and not by a timer. */
    private static final class Rabbit implements CredentialsProvider, CredentialsRefreshService {
        final com.rabbitmq.client.Connection connection;
        private volatile String token;
        private Callable<Boolean> refresh;

        Rabbit(String first) throws Exception {
            token = first;
            ConnectionFactory factory = new ConnectionFactory();
            factory.setHost("127.0.0.1");
            factory.setPort(broker.port("amqp"));
            factory.setAutomaticRecoveryEnabled(false);
            factory.setCredentialsProvider(this);
            factory.setCredentialsRefreshService(this);
            connection = factory.newConnection();
        }

        /** Returns whether the broker took it. */
        boolean renew(String next) throws Exception {
            token = next;
            return refresh.call();
        }

        @Override
        public String getUsername() {
            return "any";
        }

        @Override
        public String getPassword() {
            return token;
        }

        @Override
        public Duration getTimeBeforeExpiration() {
            return Duration.ofHours(1);
        }

        @Override
        public String register(CredentialsProvider provider, Callable<Boolean> action) {
            refresh = action;
            return "only";
        }

        @Override
        public void unregister(CredentialsProvider provider, String id) {}

        @Override
        public boolean isApproachingExpiration(Duration left) {
            return false;
        }
    }

    /** Gives Kafka's client a new token for each login. Each lasts longer than the last, so a busy machine gets there too. */
    public static final class ShortTokens implements AuthenticateCallbackHandler {
        private final AtomicInteger logins = new AtomicInteger();

        @Override
        public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {}

        @Override
        public void handle(Callback[] callbacks) {
            for (Callback callback : callbacks) {
                if (callback instanceof NameCallback name) {
                    name.setName("any");
                } else if (callback instanceof PasswordCallback password) {
                    password.setPassword(sign("first", issuer.claims(2_000L + 1_000L * logins.getAndIncrement()))
                            .toCharArray());
                }
            }
        }

        @Override
        public void close() {}
    }

    /** Gives HiveMQ's client whichever token is next. */
    private static final class Tokens implements Mqtt5EnhancedAuthMechanism {
        volatile String next;

        Tokens(String first) {
            next = first;
        }

        Mqtt5BlockingClient connect() {
            Mqtt5BlockingClient client = Mqtt5Client.builder()
                    .serverHost("127.0.0.1")
                    .serverPort(broker.port("mqtt"))
                    .enhancedAuth(this)
                    .buildBlocking();
            client.connect();
            return client;
        }

        @Override
        public MqttUtf8String getMethod() {
            return MqttUtf8String.of("OAUTH2-JWT");
        }

        @Override
        public int getTimeout() {
            return (int) Program.PATIENCE.toSeconds();
        }

        @Override
        public CompletableFuture<Void> onAuth(
                Mqtt5ClientConfig config, Mqtt5Connect connect, Mqtt5EnhancedAuthBuilder auth) {
            auth.data(next.getBytes(UTF_8));
            return completedFuture(null);
        }

        @Override
        public CompletableFuture<Void> onReAuth(Mqtt5ClientConfig config, Mqtt5AuthBuilder auth) {
            auth.data(next.getBytes(UTF_8));
            return completedFuture(null);
        }

        @Override
        public CompletableFuture<Boolean> onContinue(
                Mqtt5ClientConfig config, Mqtt5Auth auth, Mqtt5AuthBuilder answer) {
            return completedFuture(false);
        }

        @Override
        public CompletableFuture<Boolean> onAuthSuccess(Mqtt5ClientConfig config, Mqtt5ConnAck connAck) {
            return completedFuture(true);
        }

        @Override
        public CompletableFuture<Boolean> onReAuthSuccess(Mqtt5ClientConfig config, Mqtt5Auth auth) {
            return completedFuture(true);
        }

        @Override
        public void onAuthRejected(Mqtt5ClientConfig config, Mqtt5ConnAck connAck) {}

        @Override
        public void onReAuthRejected(Mqtt5ClientConfig config, Mqtt5Disconnect disconnect) {}

        @Override
        public void onAuthError(Mqtt5ClientConfig config, Throwable cause) {}

        @Override
        public void onReAuthError(Mqtt5ClientConfig config, Throwable cause) {}
    }
}
