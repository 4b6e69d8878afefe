# The layout of the JavaScript.
printWidth: 100
singleQuote: true
bracketSpacing: false
arrowParens: avoid
objectWrap: collapse
