echo '{"identity": {}}'
while read -r job; do
    rows=${job#*'"input":'}; rows=${rows#*'"'}; out=${job#*'"output":'}; out=${out#*'"'}
    while read -r row; do
        number=${row#*:}; who=${row#*'"subject":'}
        echo "{\"_row\": ${number%%,*}, \"who\": ${who%%,*}}"
    done < "${rows%%'"'*}" > "${out%%'"'*}"
    echo '{"ok": true}'
done
