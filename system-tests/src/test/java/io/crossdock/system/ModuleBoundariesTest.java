package io.crossdock.system;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.crossdock.api.Adapter;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Adapters are found as the broker finds them, so a new one is held to these rules without being named here. */
class ModuleBoundariesTest {
    private static final String API = "io.crossdock.api..";
    private static final String CORE = "io.crossdock.core..";
    private static final String ENGINE = "io.crossdock.core.engine..";
    private static final String BROKER_PACKAGES = "io.crossdock.core.broker..";
    private static final JavaClasses BROKER = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.crossdock");

    static Stream<String> adapters() {
        return ServiceLoader.load(Adapter.class).stream()
                .map(adapter -> adapter.type().getPackageName() + "..");
    }

    @ParameterizedTest
    @MethodSource("adapters")
    void anAdapterUsesOnlyTheApiAndItself(String adapter) {
        noClasses()
                .that()
                .resideInAPackage(adapter)
                .should()
                .dependOnClassesThat(resideInAPackage("io.crossdock..").and(resideOutsideOfPackages(API, adapter)))
                .check(BROKER);
    }

    @ParameterizedTest
    @MethodSource("adapters")
    void anAdapterTouchesNoFile(String adapter) {
        noClasses()
                .that()
                .resideInAPackage(adapter)
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.nio\\.file\\..*|java\\.io\\.(File.*|RandomAccessFile)|.*\\.FileChannel|io\\.vertx\\.core\\.file\\..*")
                .check(BROKER);
    }

    /** Core owns the HTTP port, which adapters share, so HTTP's codec is the one that it may use. */
    @Test
    void coreUsesNoAdapterAndNoWireProtocol() {
        classes()
                .that()
                .resideInAnyPackage(API, CORE)
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(
                                API,
                                CORE,
                                "java..",
                                "javax.crypto..",
                                "javax.naming..",
                                "javax.net..",
                                "javax.security.auth.x500..",
                                "io.vertx.ext.auth..",
                                "io.micrometer..",
                                "io.vertx.core..",
                                "io.netty..",
                                "com.fasterxml.jackson..",
                                "com.networknt.schema..",
                                "com.google.re2j..",
                                "com.unboundid..",
                                "org.jctools..",
                                "org.jspecify..",
                                "org.slf4j..")
                        .and(not(resideInAPackage("io.netty.handler.codec.*..")
                                .and(resideOutsideOfPackages(
                                        "io.netty.handler.codec.http..", "io.netty.handler.codec.haproxy..")))))
                .check(BROKER);
    }

    @Test
    void noPackageLiesOnACycle() {
        slices().matching("io.crossdock.(**)").should().beFreeOfCycles().check(BROKER);
    }

    /** The order is that of the architecture page, from the bottom. */
    @Test
    void eachPackageOfTheBrokerUsesOnlyThoseBelowIt() {
        List<String> layers = List.of(
                "config loop storage tracing security.trust security.quota security security.ldap security.token net lock service schema bridge session reply publish consume transaction log admin diagnostics metrics server"
                        .split(" ", -1));
        ToIntFunction<JavaClass> layer =
                type -> layers.indexOf(type.getPackageName().replace("io.crossdock.core.broker.", ""));
        for (JavaClass type : BROKER.that(resideInAPackage(BROKER_PACKAGES))) {
            assertThat(layer.applyAsInt(type)).as("the layer of %s", type).isNotNegative();
            assertThat(type.getDirectDependenciesFromSelf().stream()
                            .filter(use -> layer.applyAsInt(use.getTargetClass()) > layer.applyAsInt(type)))
                    .isEmpty();
        }
    }

    /** The simulation replays a run from its seed, so everything that could differ between runs is handed in. */
    @Test
    void theEngineTouchesNoSocketThreadOrStaticClock() {
        noClasses()
                .that()
                .resideInAPackage(ENGINE)
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                        BROKER_PACKAGES,
                        "java.net..",
                        "javax.net..",
                        "io.netty.channel..",
                        "io.vertx.core.net..",
                        "io.vertx.core.http.."))
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.nio\\.channels\\.\\w*(Socket|Datagram)\\w*|java\\.lang\\.Thread|java\\.util\\.Timer|java\\.time\\.Clock|io\\.vertx\\.core\\.Vertx"
                                + "|java\\.util\\.concurrent\\.(Executors|ForkJoinPool|\\w*ThreadPoolExecutor|ThreadLocalRandom)")
                .orShould()
                .accessTargetWhere(target(nameMatching("currentTimeMillis|nanoTime|now|parallel|parallelStream"))
                        .and(targetOwner(resideInAPackage("java.."))))
                .check(BROKER);
    }

    @Test
    void theApiDoesNotUseCore() {
        noClasses()
                .that()
                .resideInAPackage(API)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(CORE)
                .check(BROKER);
    }
}
