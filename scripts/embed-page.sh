#!/bin/sh
# Usage: embed-page.sh WEB-FOLDER script|html|cpp
# Joins the page's sources, with no Node. It prints their script; or the whole page, with the line @data in place of the
# data; or the C++ source that holds the text before and after that line.
set -eu
cd "$1"
export LC_ALL=C

# The modules become one, with main.js last. So their top-level names must differ, an import may not rename, and only
# main.js may use another module as it loads.
modules() {
  for file in src/*.js; do [ "$file" = src/main.js ] || cat "$file"; done | cat - src/main.js |
    sed -e '/^import .*;$/d' -e '/^import {$/,/;$/d' -e 's/^export //'
}

page() {
  while IFS= read -r line; do
    case $line in
    '<!-- @styles -->')
      echo '<style>'
      cat vendor/uPlot.min.css page.css
      echo '</style>'
      ;;
    '<!-- @scripts -->')
      echo '<script>/* Preact and uPlot'
      cat vendor/LICENSE.preact vendor/LICENSE.uplot
      echo '*/'
      grep -hv '^//# sourceMappingURL' vendor/preact.min.js vendor/hooks.umd.js vendor/uPlot.iife.min.js
      echo '</script><script type="module">'
      modules
      echo '</script>'
      ;;
    *) printf '%s\n' "$line" ;;
    esac
  done <page.html
}

case $2 in
script) modules ;;
html) page ;;
cpp)
  echo '#include "render/page.hpp"'
  echo 'using namespace std::string_view_literals;'
  printf 'constexpr std::string_view countwise::page_before_data = R"page('
  page | sed 's/^@data$/)page"sv;\
constexpr std::string_view countwise::page_after_data = R"page(/'
  echo ')page"sv;'
  ;;
esac
