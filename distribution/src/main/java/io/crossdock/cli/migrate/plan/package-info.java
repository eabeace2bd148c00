/** What a migration will do, and the steps that do it, whichever broker it is from. */
@NullMarked
package io.crossdock.cli.migrate.plan;

import org.jspecify.annotations.NullMarked;
