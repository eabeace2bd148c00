package io.crossdock.core.broker.security;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Client;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.kit.PlainLogin;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.token.Tokens;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.Base64;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Any two lines are tried as a PLAIN response, as SCRAM's two messages, and as a token's header and claims. Only a signed
 * token logs in, and every failure is a refused login.
 */
class LoginFuzzer {
    private static final String SECRET = "s".repeat(32);
    private static final Settings SETTINGS = Settings.NONE
            .with(SecuritySettings.JWT_SECRET, SECRET)
            .with(SecuritySettings.JWT_ISSUER, "i")
            .with(SecuritySettings.JWT_ROLES_CLAIM, "realm.roles");
    private static final Client CLIENT = new Client("test", "c", "127.0.0.1:1");

    private static Vertx vertx;
    private static Tokens tokens;
    private static SimulatedNode node;

    @BeforeAll
    static void start() {
        vertx = Vertx.vertx();
        tokens = Tokens.load(vertx, SETTINGS).current();
        node = new SimulatedNode();
        Identity valid = tokens.check(
                signed("{\"alg\":\"HS256\"}", "{\"sub\":\"u\",\"iss\":\"i\",\"exp\":9e9}", SECRET), () -> tokens);
        assertThat(valid.principal()).isEqualTo("u");
    }

    @AfterAll
    static void stop() {
        vertx.close().await();
    }

    static Stream<byte[]> seeds() {
        return Stream.of(
                        "u\0u\0password",
                        "n,a=u=2C,n=u=2C,r=abc,x=y\nc=bixhPXU9MkMs,r=NONCE,p=AAAA",
                        "{\"alg\":\"HS256\",\"typ\":\"JWT\",\"kid\":null}\n{\"sub\":\"u\",\"iss\":[\"i\"],\"aud\":\"a\",\"exp\":9000000000,\"nbf\":1,\"iat\":1,\"scope\":\"a b\",\"realm\":{\"roles\":[\"a\",1]}}")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void logsInOrRefuses(byte[] bytes) {
        String[] lines = new String(bytes, ISO_8859_1).split("\n", 2);
        String first = lines[0];
        String second = lines[lines.length - 1];
        refusable(() -> assertThat(bytes).endsWith(PlainLogin.parse(bytes).password()));
        scram(first, second);
        refusable(() -> {
            Identity identity = tokens.check(signed(first, second, SECRET), () -> tokens);
            if (identity != null) {
                assertThat(Principal.name(identity.principal())).matches(UserSpec::isLegalName);
                assertThat(identity.expiresAtMillis()).isPositive();
            }
        });
        assertThat(tokens.check(signed(first, second, "other"), () -> tokens))
                .as("a forged token")
                .isNull();
    }

    private static void scram(String first, String last) {
        Logins logins = new Logins(SETTINGS, new Permissions(SETTINGS), null, null, null, new LongAdder());
        Scram scram = logins.scram(
                node.session.loop(), CLIENT, "SCRAM-SHA-256", (identity, name) -> Future.succeededFuture(node.session));
        Future<Scram.Step> step = scram.next(first.getBytes(ISO_8859_1)).compose(challenge -> {
            String nonce = new String(challenge.answer(), ISO_8859_1)
                    .split("[=,]", 2)[1]
                    .split(",", 2)[0];
            return scram.next(last.replace("NONCE", nonce).getBytes(ISO_8859_1));
        });
        if (!step.isComplete()) {
            node.scheduler.advance(1_000);
        }
        assertRefused(step.cause());
    }

    private static byte[] signed(String header, String claims, String secret) {
        String text = base64(header.getBytes(ISO_8859_1)) + "." + base64(claims.getBytes(ISO_8859_1));
        return (text + "." + base64(PasswordHash.hmac(256, secret.getBytes(UTF_8), text))).getBytes(UTF_8);
    }

    private static String base64(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static void refusable(Runnable login) {
        try {
            login.run();
        } catch (Refusal refused) {
            assertRefused(refused);
        }
    }

    private static void assertRefused(Throwable failure) {
        assertThat(failure)
                .isInstanceOfSatisfying(
                        Refusal.class, refused -> assertThat(refused.reason()).isEqualTo(Reason.BAD_LOGIN));
    }
}
