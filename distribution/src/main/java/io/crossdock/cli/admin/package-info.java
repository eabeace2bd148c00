/** The commands that inspect and manage a running broker. */
@NullMarked
package io.crossdock.cli.admin;

import org.jspecify.annotations.NullMarked;
