## The catalogue

catalogue = Catálogo
catalogue-lead = Os eventos que você pode receber, e o que cada um contém.
field = Campo dos dados
field-type = Tipo
required = obrigatório
example-of-endpoint = Um exemplo, como <bdi>{ $name }</bdi> recebe
example-of-new-endpoint = Um exemplo, como um novo destino receberia
show-example = Mostrar
no-example = Não há exemplo deste tipo.
schema = JSON Schema
no-types = O catálogo está vazio
no-types-help = { $brand } ainda não descreveu seus eventos. Mesmo assim, um destino pode receber todos.
deprecated = Obsoleto
deprecated-help = Este tipo está obsoleto. Os eventos ainda chegam, mas deixe de depender dele.
version-named = Versão { $name }
version-newest = A mais nova
